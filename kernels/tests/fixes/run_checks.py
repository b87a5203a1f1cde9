"""Run the named checks, each in a process of its own, and print the names of those that pass.

A check is a function in checks/ that has the name of a row of the table of fixes. It runs in an
empty folder. It fails by raising, by ending the process, or by outlasting its signal.alarm.
"""

import os
import resource
import signal
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent
# LAPACK may end a process with the status 0.
PASSED = 77
SECONDS = 600


def load_checks():
    sys.path[1:1] = [str(HERE.parent), str(HERE.parent / "predictor")]
    modules = [import_module(f"checks.{file.stem}") for file in HERE.glob("checks/[a-z]*.py")]
    return {name: check for module in modules for name, check in vars(module).items()}


def passes(check):
    with tempfile.TemporaryDirectory() as folder:
        if (child := os.fork()) == 0:
            try:
                os.chdir(folder)
                os.dup2(2, 1)
                signal.alarm(SECONDS)
                check()
                os._exit(PASSED)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == PASSED


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    checks = load_checks()
    for name in sys.argv[1:]:
        print(f"--- {name}", file=sys.stderr, flush=True)
        if passes(checks[name]):
            print(name, flush=True)
