"""Stop a doomed build before its long compile: gate configuration | headers | kernels

It runs in the configured source tree. PADDLE_GATE=warn turns its errors into warnings.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import cmake_api, fixes, gate_code, gate_commands, gate_trials
from .gate_trials import BUILD, Unchecked


def check_configuration(project: cmake_api.Project, scratch: Path) -> Iterator[str]:
    platform = os.environ["target_platform"]
    print(
        "options:",
        *(name for name, on in project.cache.items() if name.startswith("WITH_") and on == "ON"),
    )
    print("flags:", *(a for a in project.core.arguments if "/" not in a))
    yield from gate_commands.check_blas(project, Path(os.environ["PREFIX"]))
    yield from gate_commands.check_architecture(project, platform)
    yield from gate_commands.check_features(project)
    yield from gate_trials.check_tools()
    yield from gate_trials.check_target_runs(project, scratch)
    yield from gate_trials.check_sonames(project, scratch)
    yield from gate_trials.check_python_requirements()
    yield from gate_trials.check_packaged_files()
    yield from gate_trials.check_trial_wheel(platform, scratch)
    yield from fixes.try_on_sources(Path())


PHASES = {
    "configuration": check_configuration,
    "headers": gate_code.check_sources,
    "kernels": gate_code.check_kernels,
}


def main(phase: str) -> int:
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        problems = list(PHASES[phase](cmake_api.read(BUILD), Path(scratch).resolve()))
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
