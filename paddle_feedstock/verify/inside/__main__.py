"""python -m inside TIMEOUT: run the example.py of each folder here, and print how it ended.

Paddle is imported once. Each example then gets a forked process, so it can harm no other.
"""

import gc
import json
import os
import resource
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

# Whatever Paddle prints must not mix with the list of results.
RESULTS = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

from . import confinement, observing, randomness, warming  # noqa: E402


def run_and_exit(folder: Path, timeout: float) -> NoReturn:
    status = 1
    try:
        RESULTS.close()
        os.chdir(folder)
        output = os.open("output", os.O_WRONLY | os.O_CREAT)
        os.dup2(output, 1)
        os.dup2(output, 2)
        # With no handler, the signal ends even a process that hangs in C++.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, timeout)
        confinement.confine_to(folder)
        randomness.make_repeatable()
        values = observing.run(folder / "example.py", folder.name)
        (folder / "values.json").write_text(json.dumps(values))
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def main(timeout: float) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # If this fails, so will the examples, and they are the ones to report it.
    with suppress(Exception):
        warming.warm_up()
    # Otherwise the collector of each child would touch, and so copy, all of Paddle's objects.
    gc.freeze()
    waiting = sorted((file.parent for file in Path.cwd().glob("*/example.py")), reverse=True)
    running: dict[int, Path] = {}
    while waiting or running:
        if waiting and len(running) < len(os.sched_getaffinity(0)):
            folder = waiting.pop()
            running[os.fork() or run_and_exit(folder, timeout)] = folder
        else:
            child, status = os.wait()
            status = os.waitstatus_to_exitcode(status)
            print(running.pop(child).name, status, file=RESULTS, flush=True)


main(float(sys.argv[1]))
