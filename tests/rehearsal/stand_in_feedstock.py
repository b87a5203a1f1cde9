"""A copy of the feedstock whose sources are tarballs of the stand-in tree."""

import re
import shutil
import sys
import tarfile

from paddle_feedstock import sources
from paddle_feedstock.rehearsal import recipe_run, tree
from paddle_feedstock.system import sha256
from support import copy_feedstock, last_report, replace_in, run, started

TESTS = """tests:
  - files: {recipe: [tests/]}
    script: python tests/use_stand_in.py

about:"""


class StandInFeedstock:
    """Only the hashes, the test section and the riscv64 channel differ from the real one."""

    def __init__(self, folder, toolchain):
        self.root, self.sources = copy_feedstock(folder / "feedstock"), folder / "sources"
        plan = recipe_run.make_plan("linux_riscv64", folder, toolchain)
        parts = tree.split(tree.assemble(folder / "tree", plan, toolchain), plan, folder)
        recipe = self.root / "recipe/recipe.yaml"
        for source in sources.listed(plan):
            tarball = self.sources / source.name
            tarball.parent.mkdir(parents=True)
            with tarfile.open(tarball, "w:gz", compresslevel=1) as archive:
                archive.add(parts[source.url], "top")
            replace_in(recipe, source.sha256, sha256(tarball))
        recipe.write_text(re.sub(r"(?s)\ntests:.*\nabout:", f"\n{TESTS}", recipe.read_text()))
        shutil.copy(recipe_run.PROGRAMS / "use_stand_in.py", self.root / "recipe/tests")
        config = self.root / ".ci_support" / plan.config.file.name
        replace_in(config, "- conda-forge\n", f"- {plan.variant['channel_sources']}\n")
        replace_in(config, "'2.39'", f"'{toolchain.glibc}'")

    def command(self, output, *arguments):
        options = ["--sources", self.sources, "--output-dir", output]
        return [sys.executable, self.root / "build-locally.py", *arguments, *options]

    def build(self, output, *arguments, **env):
        # The stand-in needs less disk and memory than preflight asks for Paddle.
        return run(*self.command(output, *arguments), env={"PADDLE_GATE": "warn", **env})

    def start(self, output, *arguments, **env):
        return started(*self.command(output, *arguments), env={"PADDLE_GATE": "warn", **env})


def cache_counts(output):
    """Hits, the remote ones among them, and misses."""
    counts = re.search(r"ccache: (\d+) hits \((\d+) remote\), (\d+) misses", last_report(output))
    return tuple(map(int, counts.groups()))
