"""Build the programs of programs/ against the patched headers, and run them under qemu."""

from collections.abc import Sequence
from pathlib import Path

from ..toolbox.messages import Failure
from ..toolbox.processes import run
from .recipe_run import PROGRAMS, REPLAY, StandInBuild
from .toolchain import CPUS, Toolchain

# OpenBLAS 0.3.34 gives wrong results on vectors wider than 256 bits. While it does, the check
# tries the cure that paddle_kernels applies.
WIDE_CPU, WIDE_CPU_CURE = "VLEN 512", {"OPENBLAS_CORETYPE": "riscv64_generic"}


def build_program(
    built: StandInBuild, name: str, flags: Sequence[str | Path], output: Path | None = None
) -> Path:
    program = output or built.plan.work / name
    # Debian's libblas holds CBLAS too.
    libraries = ["-lblas", *(["-lsleef"] if "-DPADDLE_WITH_SLEEF" in flags else [])]
    # The code goes in a library, where calls into Paddle's absent .cc files may stay unresolved.
    # Only error paths make such calls.
    library = program.with_suffix(".so")
    options = ["-shared", "-fPIC", f"-I{REPLAY}", f"-L{built.prefix / 'lib'}"]
    links = ["-Wl,--as-needed,-z,lazy", *libraries]
    built.compile(*flags, *options, PROGRAMS / f"{name}.cc", "-o", library, *links)
    built.compile(library, "-o", program, "-Wl,--allow-shlib-undefined")
    return program


def check_portability(built: StandInBuild, toolchain: Toolchain) -> str:
    flags = [*built.custom_op_flags, "-O2", "-DPADDLE_USE_REFERENCE_CBLAS"]
    program = build_program(built, "portability", flags)
    run([*toolchain.emulator("no V"), program] if built.plan.is_cross else [program])
    return "axpy, CPUID, float16, three locks"


def check_linear_algebra(built: StandInBuild, toolchain: Toolchain) -> str:
    program = build_program(built, "linalg", built.flags)

    def wrong_routines(cpu: str, blas: str = "openblas", **env: str) -> str:
        return run([*toolchain.emulator(cpu, blas, **env), program]).strip()

    results = {f"OpenBLAS, {cpu}": wrong_routines(cpu) for cpu in CPUS}
    results["netlib"] = wrong_routines("no V", "netlib")
    remark = ""
    if uncured := results[f"OpenBLAS, {WIDE_CPU}"]:
        results[f"OpenBLAS, {WIDE_CPU}"] = wrong_routines(WIDE_CPU, "openblas", **WIDE_CPU_CURE)
        remark = f"; at {WIDE_CPU} only with OPENBLAS_CORETYPE set (else wrong: {uncured})"
    if faults := [f"{setting}: wrong {names}" for setting, names in results.items() if names]:
        raise Failure("\n".join(faults))
    return f"netlib, and OpenBLAS on {len(CPUS)} CPUs{remark}"
