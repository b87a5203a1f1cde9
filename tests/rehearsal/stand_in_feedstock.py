"""A copy of the feedstock whose sources are tarballs of the stand-in tree."""

import re
import shlex
import shutil
import sys
from contextlib import contextmanager

from paddle_feedstock.rehearsal import recipe_run, tree
from support import copy_feedstock, feedstock, last_report, replace_in, run, started

TESTS = """tests:
  - files: {recipe: [tests/]}
    requirements: {run: [pytest]}
    script: python tests/use_stand_in.py

about:"""


class StandInFeedstock:
    """Only the hashes, the test sections and the riscv64 channel differ from the real one."""

    def __init__(self, folder, toolchain):
        self.root, self.sources = copy_feedstock(folder / "feedstock"), tree.tarballs(toolchain)
        self.recipe = self.root / "recipe"
        tree.replace_hashes(self.recipe, self.sources)
        for file in (self.recipe / "recipe.yaml", self.recipe / "from-wheel.yaml"):
            file.write_text(re.sub(r"(?s)\ntests:.*\nabout:", f"\n{TESTS}", file.read_text()))
        shutil.copy(recipe_run.PROGRAMS / "use_stand_in.py", self.recipe / "tests")
        plan = recipe_run.make_plan("linux_riscv64", folder, toolchain)
        config = self.root / ".ci_support" / plan.config.file.name
        replace_in(config, "- conda-forge\n", f"- {plan.variant['channel_sources']}\n")
        replace_in(config, "'2.39'", f"'{toolchain.glibc}'")

    @contextmanager
    def edited(self, name, old, new):
        """Plant a fault in one of the recipe's files, for the length of the block."""
        file = self.recipe / name
        before = file.read_text()
        replace_in(file, old, new)
        try:
            yield
        finally:
            file.write_text(before)

    def command(self, output, *arguments):
        sources = [] if "--wheel" in arguments else ["--sources", self.sources]
        options = [*sources, "--output-dir", output]
        return [sys.executable, self.root / "build-locally.py", *arguments, *options]

    def build(self, output, *arguments, **env):
        # The stand-in needs less disk and memory than preflight asks for Paddle.
        return run(*self.command(output, *arguments), env={"PADDLE_GATE": "warn", **env})

    def go_on(self, failure):
        """Run the --wheel command that a failed build has printed."""
        (words,) = re.findall(r"(?m) (build \S+ .*--wheel .*)$", failure.stdout)
        return feedstock(*shlex.split(words), root=self.root, env={"PADDLE_GATE": "warn"})

    def start(self, output, *arguments, **env):
        return started(*self.command(output, *arguments), env={"PADDLE_GATE": "warn", **env})


def last_log(output):
    return max(output.glob("logs/*.log"), key=lambda path: path.stat().st_mtime).read_text()


def cache_counts(output):
    """Hits, the remote ones among them, and misses."""
    counts = re.search(r"ccache: (\d+) hits \((\d+) remote\), (\d+) misses", last_report(output))
    return tuple(map(int, counts.groups()))
