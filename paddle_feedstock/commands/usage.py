"""Refuse the combinations of options and variables that no build can follow."""

import argparse
import os
import re
from fnmatch import fnmatch

from ..fetching import tools
from ..toolbox.messages import UsageError


def refuse_impossible(options: argparse.Namespace, platform: str) -> None:
    other_tool = options.tool != "rattler-build"
    own_inputs = options.python or options.sources or options.scalar or options.no_ccache
    refusals = {
        "--from-wheel takes the official wheel, and --wheel takes yours. Drop one of them.": (
            options.from_wheel and options.wheel
        ),
        "a wheel from a URL needs its hash. Add --sha256 HASH.": (
            "://" in (options.wheel or "") and not options.sha256
        ),
        "--sha256 is the hash of a --wheel. Add that, or drop it.": (
            options.sha256 and not options.wheel
        ),
        "--wheel needs no sources. Drop --sources.": options.wheel and options.sources,
        "--scalar changes how Paddle is compiled, and --from-wheel compiles nothing of Paddle. "
        "Drop it. PADDLE_KERNELS=0 turns the kernel library off at run time.": (
            options.from_wheel and options.scalar
        ),
        "--sleef adds SLEEF to a source build. Drop it, or drop --scalar and --from-wheel.": (
            options.sleef and (options.scalar or options.from_wheel)
        ),
        "--rehearse is for linux_riscv64, from an x86-64 machine.": (
            options.rehearse and (platform, tools.NATIVE) != ("linux-riscv64", "linux-64")
        ),
        "--rehearse brings its own Python, sources and tool. Drop the other options.": (
            options.rehearse and (other_tool or own_inputs or options.wheel or options.from_wheel)
        ),
        "--clean and --clean-kept go by platform, not by file. Drop --wheel.": (
            (options.clean or options.clean_kept) and options.wheel
        ),
        "--debug sets up rattler-build's environments. Drop --tool.": options.debug and other_tool,
        "--debug sets up one build. Name one --python.": options.debug and options.python == "all",
        "the recipe's one output is paddlepaddle. Drop --output-id.": (
            not fnmatch("paddlepaddle", options.output_id.split("-")[0])
        ),
        "PADDLE_GATE can be stop or warn.": (
            os.getenv("PADDLE_GATE", "stop") not in ("stop", "warn")
        ),
        "MAX_JOBS must be a positive number.": (
            not re.fullmatch(r"auto|[1-9]\d*", os.getenv("MAX_JOBS", "auto"))
        ),
        "CPU_COUNT must be a positive number.": (
            not re.fullmatch(r"[1-9]\d*", os.getenv("CPU_COUNT", "1"))
        ),
    }
    for reason, applies in refusals.items():
        if applies:
            raise UsageError(reason)
