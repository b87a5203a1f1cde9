"""each_test_apart.py TESTS REPORT: note which tests pass, each in a process that it may end."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import paddle
import pytest

PASSED = 77
tests, report = map(Path, sys.argv[1:])
paddle.disable_signal_handler()
passed = {}
for name in re.findall(r"(?m)^def (test_\w+)", tests.read_text()):
    if not (child := os.fork()):
        signal.alarm(60)
        options = ["-xq", "--tb=no", "-pno:cacheprovider", "-pno:faulthandler", "-c", os.devnull]
        os._exit(PASSED if pytest.main([*options, f"{tests}::{name}"]) == 0 else 1)
    passed[name] = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == PASSED
report.write_text(json.dumps(passed))
print("\ndone")
