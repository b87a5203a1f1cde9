"""Have the target's Python run examples, and gather their results as they arrive."""

import json
import os
import signal
import subprocess
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ..toolbox.messages import Failure
from ..toolbox.storage import scratch_folder
from .examples import Example
from .results import Result, Summary
from .target import Target

LINES_KEPT = 25


def last_lines(file: Path) -> str:
    return "\n".join(file.read_text(errors="replace").strip().splitlines()[-LINES_KEPT:])


def result_in(folder: Path, status: int, timeout: float) -> Result:
    """Read what the process of one example has left behind."""
    output = last_lines(folder / "output")
    if status == -signal.SIGALRM:
        return Result(error=f"did not end within {timeout:g} s", output=output)
    if status < 0:
        return Result(error=f"crashed: {signal.strsignal(-status)}", output=output)
    # LAPACK can end a process with status 0, so only this file shows that the example ended well.
    if status or not (folder / "values.json").exists():
        return Result(error="raised an error" if status else "ended the process", output=output)
    values = json.loads((folder / "values.json").read_text())
    return Result({label: Summary(form, tuple(rest)) for label, (form, *rest) in values.items()})


def run(
    target: Target, examples: Collection[Example], timeout: float, variables: Mapping[str, str]
) -> Iterator[tuple[str, Result]]:
    with scratch_folder() as scratch:
        for example in examples:
            (scratch / example.name).mkdir()
            (scratch / example.name / "example.py").write_text(example.code, encoding="utf-8")
        # Each core has an example of its own, so more threads would only compete.
        own = {"HOME": str(scratch), "OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
        own["PYTHONPATH"] = str(Path(__file__).parent)
        log = scratch / "log"
        with (
            log.open("w") as errors,
            subprocess.Popen(
                [*target.python, "-m", "inside", str(timeout)],
                cwd=scratch,
                env={**target.variables, **own, **variables},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                start_new_session=True,
            ) as process,
        ):
            try:
                assert process.stdout
                for _ in examples:
                    if not (line := process.stdout.readline()):
                        raise Failure(
                            f"Paddle does not start in {target.prefix}:\n{last_lines(log)}"
                        )
                    name, status = line.split()
                    yield name, result_in(scratch / name, int(status), timeout)
            finally:
                # This also ends whatever an example has left running.
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
