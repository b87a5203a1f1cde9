"""What each fix costs a call that was right without it. Both sides run Paddle's own kernels."""

import functools
import tempfile
from pathlib import Path

from paddle_feedstock.commands.measurement import Result, select

from .environments import install_repack
from .timing import IMPORT, best_milliseconds, worker

UNIT = (
    "Microseconds of CPU time for one call, the best of several turns, without and with the fixes"
)


def compare(python: Path, pattern: str) -> list[Result]:
    start = functools.partial(worker, python, "fixes_worker", 1)
    with (
        start({"PADDLE_KERNELS": "0", "PADDLE_FIXES": "0"}) as plain,
        start({"PADDLE_KERNELS": "0", "PADDLE_FIXES": "1"}) as fixed,
    ):
        results = []
        for name in select([*plain("names"), IMPORT], pattern):
            turns = [functools.partial(ask, name) for ask in (plain, fixed)]
            baseline, ours = (1000 * time for time in best_milliseconds(turns))
            allowed = max(1, baseline / 20)
            results.append(
                Result(name, baseline, ours, {"added": ours - baseline, "allowed": allowed})
            )
        return results


def measure(pattern: str) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        return compare(install_repack(Path(folder, "env")), pattern)
