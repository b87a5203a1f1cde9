"""Plant a fault in a copy of the rehearsal's tree or recipe, and run the start of build.sh."""

import shutil
import subprocess

from paddle_feedstock import RECIPE
from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import emulation
from paddle_recipe import cmake_api
from support import output_of, replace_in, started

# The line of build.sh's output that shows each step to be over.
ENDS = {
    "configure": "==> gate",
    "gate": "gate: configuration: ",
    "headers": "gate: headers: ",
    "kernels": "gate: kernels: ",
}


class Attempt:
    def __init__(self, built, folder):
        self.built = built
        self.source, self.recipe = folder / "work", folder / "recipe"
        leftovers = shutil.ignore_patterns("build", "dist", "shims", "tmp", "patched.h", ".cache")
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

    def in_build_environment(self, *command, **env):
        settings = {"SRC_DIR": self.source, "RECIPE_DIR": self.recipe, **env}
        return [
            *emulation.launcher(self.built.plan.platform),
            *("bash", "-c", 'cd "$0" && source build_env.sh && exec env "$@"', self.source),
            *(f"{name}={value}" for name, value in settings.items()),
            *command,
        ]

    def run(self, until, **env):
        """Stop the script once it has passed that step. If it fails, it ends by itself."""
        command = self.in_build_environment("bash", self.recipe / "build.sh", **env)
        output = ""
        with started(*command) as process:
            for line in process.stdout:
                output += line
                if ENDS[until] in line and "errors: " not in line:
                    return subprocess.CompletedProcess(command, 0, output)
                assert "==> install" not in line, f"the script ran past {until}:\n{output}"
            return subprocess.CompletedProcess(command, process.wait(), output)

    @property
    def project(self):
        return cmake_api.read(self.source / "build")
