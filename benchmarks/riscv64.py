"""Guest instructions through Paddle's own entry points: the recipe's default against --scalar."""

from pathlib import Path

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.bench import Result
from paddle_feedstock.rehearsal import recipe_run, toolchain
from paddle_feedstock.rehearsal.execution import build_program, vector_objects
from paddle_feedstock.system import Command, emptied, on_all_cores, say

from . import chart
from .instructions import Count, count

UNIT = "Guest instructions, for 4,096 elements or one call. Ours is at VLEN 256 unless named."
OUTPUT = FEEDSTOCK / "build_artifacts"
SLEEF_USERS = ("sin", "cos", "tensor_pow")


def build_programs(tools: toolchain.Toolchain, folder: Path) -> None:
    for scalar in (True, False):
        plan = recipe_run.make_plan("linux_riscv64", OUTPUT, tools, scalar)
        with recipe_run.run_recipe(plan, tools) as built:
            flags: Command = [*built.flags, *vector_objects(built)]
            build_program(built, "kernels", flags, folder / ("scalar" if scalar else "default"))
            if not scalar:
                sleef_alone = [flag for flag in built.flags if flag != "-DPADDLE_WITH_RVV"]
                build_program(built, "kernels", sleef_alone, folder / "sleef")
                build_program(built, "linalg", built.flags, folder / "linalg")


def compare(name: str, baseline: Count, ours: Count, **others: Count) -> Result:
    extra = {
        "weighted by LMUL": ours.weighted,
        "weighted speedup": baseline.weighted / ours.weighted,
    }
    extra |= {
        f"speedup at {cpu}": baseline.instructions / c.instructions for cpu, c in others.items()
    }
    return Result(name, baseline.instructions, ours.instructions, extra)


def measure() -> list[Result]:
    tools = toolchain.get()
    folder = emptied(OUTPUT / ".paddle-feedstock/bench")
    build_programs(tools, folder)
    say("Counting instructions")
    runs = {
        "scalar": ("no V", "openblas", "scalar"),
        "sleef": ("no V", "openblas", "sleef"),
        **{cpu: (cpu, "openblas", "default") for cpu in toolchain.CPUS},
        "generic": ("no V", "openblas", "linalg", "sgemm"),
        "netlib": ("no V", "netlib", "linalg", "svd"),
        **{name: ("VLEN 256", "openblas", "linalg", name) for name in ("sgemm", "svd")},
    }

    def run(name: str) -> dict[str, Count]:
        cpu, blas, program, *arguments = runs[name]
        return count(tools.emulator(cpu, blas), folder / program, *arguments)

    counts = dict(zip(runs, on_all_cores(run, runs), strict=True))
    scalar, sleef, no_vectors = counts["scalar"], counts["sleef"], counts["no V"]
    names = [name for name in scalar if not name.startswith("tensor_pow")]
    widths = {"128": counts["VLEN 128"], "512": counts["VLEN 512"]}
    results = [
        compare(n, scalar[n], counts["VLEN 256"][n], **{w: c[n] for w, c in widths.items()})
        for n in names
    ]
    results += [
        compare("sgemm", counts["generic"]["sgemm"], counts["sgemm"]["sgemm"]),
        compare("svd", counts["netlib"]["svd"], counts["svd"]["svd"]),
    ]
    chart.write([r for r in results if "float64" not in r.name], OUTPUT / "riscv64-speed.svg")
    say(f"Chart: {OUTPUT / 'riscv64-speed.svg'}")
    # The baseline has SLEEF too, so these rows differ by the dispatch alone.
    results += [Result(f"no V, dispatch: {n}", sleef[n][0], no_vectors[n][0]) for n in names]
    with_sleef = [name for name in scalar if name.split()[0] in SLEEF_USERS]
    results += [Result(f"no V, SLEEF for libm: {n}", scalar[n][0], sleef[n][0]) for n in with_sleef]
    return results
