"""Plant a fault in a copy of the rehearsal's tree or recipe, and run the start of build.sh."""

import shutil

from paddle_feedstock import RECIPE, emulation, tools
from paddle_recipe import cmake_api
from support import output_of, replace_in, run

STOPS = {
    "configure": 'echo "==> gate"',
    "gate": "# The patched headers",
    "third parties": "run_script gate headers",
    "headers": 'echo "==> compile"',
}


class Attempt:
    def __init__(self, built, folder):
        self.built = built
        self.source, self.recipe = folder / "work", folder / "recipe"
        leftovers = shutil.ignore_patterns("build", "dist", "shims", "patched.h", ".cache")
        shutil.copytree(built.source, self.source, ignore=leftovers)
        shutil.copytree(RECIPE, self.recipe)

    def append(self, name, text):
        with (self.source / name).open("a") as stream:
            stream.write(f"\n{text}\n")

    def edit_build_script(self, old, new):
        replace_in(self.recipe / "build.sh", old, new)

    def revert(self, number):
        (patch,) = RECIPE.glob(f"patches/{number}-*.patch")
        output_of(
            tools.program("build", "patch"), "--reverse", "-p1", "--input", patch, cwd=self.source
        )

    def run(self, until, **env):
        head, stop, _ = (self.recipe / "build.sh").read_text().partition(STOPS[until])
        assert stop
        (self.recipe / "build.sh").write_text(head)
        settings = {"SRC_DIR": self.source, "RECIPE_DIR": self.recipe, **env}
        script = 'source build_env.sh && exec env "$@" bash "$0"'
        return run(
            *emulation.launcher(self.built.plan.platform),
            *("bash", "-c", script, self.recipe / "build.sh"),
            *(f"{name}={value}" for name, value in settings.items()),
            cwd=self.source,
        )

    @property
    def project(self):
        return cmake_api.read(self.source / "build")
