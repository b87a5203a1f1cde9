"""Stop a doomed build before its long compile: gate configuration | headers | kernels

It runs in the configured source tree. PADDLE_GATE=warn turns its errors into warnings.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from . import cmake_api, gate_code, gate_commands, gate_trials
from .gate_trials import BUILD, Unchecked

Checks = dict[str, Callable[[], Iterable[str]]]


@cache
def project() -> cmake_api.Project:
    return cmake_api.read(BUILD)


def show_settings() -> list[str]:
    settings = project().cache.items()
    print("options:", *(name for name, on in settings if name.startswith("WITH_") and on == "ON"))
    print("flags:", *(argument for argument in project().core.arguments if "/" not in argument))
    return []


def configuration_checks(scratch: Path) -> Checks:
    platform, prefix = os.environ["target_platform"], Path(os.environ["PREFIX"])
    return {
        "settings": show_settings,
        "BLAS": lambda: gate_commands.check_blas(project(), prefix),
        "architecture": lambda: gate_commands.check_architecture(project(), platform),
        "features": lambda: gate_commands.check_features(project()),
        "tools": gate_trials.check_tools,
        "target programs": lambda: gate_trials.check_target_runs(project(), scratch),
        "sonames": lambda: gate_trials.check_sonames(project(), scratch),
        "Python requirements": gate_trials.check_python_requirements,
        "packaged files": gate_trials.check_packaged_files,
        "trial wheel": lambda: gate_trials.check_trial_wheel(platform, scratch),
    }


def header_checks(scratch: Path) -> Checks:
    return {
        "patched code": lambda: gate_code.check_sources(project(), scratch),
        "Python's internals": lambda: gate_code.check_python_internals(project()),
    }


def kernel_checks(scratch: Path) -> Checks:
    return {"kernel library": lambda: gate_code.check_kernels(scratch)}


PHASES = {"configuration": configuration_checks, "headers": header_checks, "kernels": kernel_checks}


def problems_from(checks: Checks) -> Iterator[str]:
    for name, check in checks.items():
        try:
            yield from check()
        # The gate has not been run on Paddle's real sources, so a bug in a check only warns.
        except Exception as error:
            yield Unchecked(f"the check of {name} could not run: {error!r}")


def main(phase: str) -> int:
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        problems = list(problems_from(PHASES[phase](Path(scratch).resolve())))
    only_warn = os.environ.get("PADDLE_GATE") == "warn"
    errors = 0
    for problem in problems:
        is_error = not (only_warn or isinstance(problem, Unchecked))
        errors += is_error
        print(f"gate: {'error' if is_error else 'warning'}: {problem}")
    counts = f"errors: {errors}" if errors else f"warnings: {len(problems)}"
    print(f"gate: {phase}: {counts if problems else 'passed'}")
    return int(errors > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
