"""The benchmarks' instruments, and those of the rehearsal's kernel checks, can be trusted."""

import json
import struct
import sys

import pytest

from benchmarks import MODEL_NAMES, engine_counts, environments, riscv64, timing
from benchmarks.instructions import Count, count
from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.commands import bench, measurement
from paddle_feedstock.fetching import official_wheel
from paddle_feedstock.rehearsal import kernels
from paddle_feedstock.rehearsal import toolchain as toolchains
from paddle_feedstock.rehearsal.recipe_run import REPLAY
from paddle_feedstock.toolbox.messages import Failure, UsageError
from support import assert_fails, assert_succeeds, feedstock, output_of, run

# Each line gives an instruction's weight. The loop runs ten times.
KNOWN_INSTRUCTIONS = """
    .globl _start
_start:
    li a0, 1; la a1, name; li a2, 5; li a7, 64; ecall
    la a1, buffer; li t0, 10; li a7, 156; ecall
    vsetvli t1, zero, e32, m4, ta, ma  # 1
1:  vle32.v v8, (a1)                   # 4
    vfadd.vv v8, v8, v8                # 4
    flw f0, 0(a1)                      # 1
    addi t0, t0, -1                    # 1
    bnez t0, 1b                        # 1
    vmv2r.v v2, v4                     # 2
    vs8r.v v8, (a1)                    # 8
    vsetivli t1, 1, e32, mf2, ta, ma   # 1
    vadd.vv v1, v1, v1                 # 1
    ecall                              # 1
    li a0, 0; li a7, 93; ecall
    .data
name: .ascii "loop\\n"
    .balign 64
buffer: .zero 256
"""


@pytest.fixture(scope="module")
def toolchain():
    return toolchains.get()


@pytest.fixture(scope="module")
def replay(toolchain):
    return [*toolchain.emulator("VLEN 256"), kernels.build_replay(toolchain)]


def test_counts_are_printed_whole_and_ratios_are_not():
    table = bench.table([measurement.Result("loop", 5000, 2000)])
    assert table.splitlines()[-1] == "| loop | 5,000 | 2,000 | 2.50 |"


def test_no_suite_imports_the_command():
    script = (
        "from paddle_feedstock.fetching import tools; tools.use_libraries('driver')\n"
        "from benchmarks import linux_64, linux_aarch64, riscv64\n"
        "import sys; print('paddle_feedstock.commands.bench' in sys.modules)"
    )
    assert output_of(sys.executable, "-c", script, cwd=FEEDSTOCK).split()[-1] == "False"


@pytest.mark.parametrize("suite", ["riscv64", "linux-64", "linux-aarch64"])
def test_a_filter_that_matches_nothing_lists_the_cases(suite):
    with pytest.raises(UsageError, match="no case matches 'resnet'") as error:
        bench.bench(suite, None, "resnet")
    assert all(f"\n  {name}" in str(error.value) for name in MODEL_NAMES)


def test_a_folder_for_json_is_refused_before_the_run(tmp_path):
    with pytest.raises(UsageError, match="is a folder"):
        bench.bench("linux-64", tmp_path)


@pytest.mark.parametrize(
    ("seconds", "turns"),
    [
        ((1 / 8, 1 / 2), [5, 5]),
        ((1 / 2, 1 / 8), [5, 5]),
        ((0.5, 0.625), [15, 15]),
        ((6, 1), [2, 5]),
    ],
)
def test_near_times_get_more_turns_and_slow_contenders_fewer(seconds, turns):
    taken = []
    contenders = [lambda time=time: taken.append(time) or time for time in seconds]
    assert timing.best_milliseconds(contenders) == [1000 * time for time in seconds]
    assert [taken.count(time) for time in seconds] == turns


def test_the_counter_gives_a_known_program_its_count_and_weight(toolchain, tmp_path):
    source, program = tmp_path / "known.s", tmp_path / "known"
    source.write_text(KNOWN_INSTRUCTIONS)
    options = ["-march=rv64gcv", "-nostdlib", "-static", "-Wl,--no-relax"]
    output_of(*toolchain.command("gcc"), *options, source, "-o", program)
    expected = Count(instructions=1 + 10 * 5 + 5, weighted=1 + 10 * 11 + 13)
    assert count(riscv64.emulator("VLEN 256"), program) == [("loop", expected)]


@pytest.mark.parametrize(("length", "survives"), [(7, True), (8, False)])
def test_reading_one_element_past_an_array_is_caught(replay, tmp_path, length, survives):
    (tmp_path / "constants").write_bytes(bytes(4 * 7))
    lines = f"constant 4 0 1 7 0 0\nrelu 4 0 1 {length} 1 0 2 0 0\noutput 4 0 0 1 1 0\n"
    (tmp_path / "operators").write_text(lines)
    assert (run(*replay, tmp_path, tmp_path / "results", cwd=tmp_path).returncode == 0) == survives


@pytest.mark.heavy
def test_a_model_is_counted_and_written_as_json(tmp_path):
    saved = tmp_path / "results.json"
    result = feedstock("bench", "riscv64", "--filter", "Mobile*", "--json", saved)
    assert_succeeds(result, "The engine runs every operator")
    rival, half, scalar = json.loads(saved.read_text())
    assert (rival["name"], scalar["name"]) == ("MobileNetV3 against ncnn", "MobileNetV3")
    assert rival["speedup"] == rival["baseline"] / rival["ours"] > 1
    assert half["name"] == "MobileNetV3 in float16 against ncnn"
    assert half["baseline"] <= min(rival["baseline"], half["ncnn in float16"])
    assert half["ours"] < rival["ours"]
    assert rival["ours"] == scalar["weighted by LMUL"] > scalar["ours"]
    assert scalar["speedup"] == scalar["baseline"] / scalar["ours"] > scalar["weighted speedup"] > 1


@pytest.mark.heavy
def test_a_wrong_output_of_the_engine_is_refused(tmp_path):
    header = struct.pack("<3q", 2, 1, 2)
    (tmp_path / "output").write_bytes(header + struct.pack("<2f", 0.5, 0.5))
    with pytest.raises(Failure, match="cls is wrong, by"):
        model = engine_counts.model_files("cls")
        engine_counts.run_subgraphs("check", model, tmp_path / "output", "float32")


@pytest.mark.heavy
def test_a_model_with_a_part_for_paddle_is_not_counted():
    with pytest.raises(Failure, match=r"leaves a part of local response norm to Paddle"):
        model = environments.saved_model(environments.rivals(), "local response norm")
        engine_counts.subgraph_files(model)


@pytest.mark.heavy
def test_a_replay_that_differs_from_the_predictor_is_refused(replay, tmp_path):
    trace = riscv64.recorded_trace("MobileNetV3")
    (tmp_path / "constants").symlink_to(trace / "constants")
    operators = (trace / "operators").read_text()
    (tmp_path / "operators").write_text(operators.replace("\nhardswish ", "\nsilu ", 1))
    output_of(*replay, tmp_path, tmp_path / "results")
    compare = [
        official_wheel.venv_python(),
        "-m",
        "benchmarks.comparison",
        trace,
        tmp_path / "results",
    ]
    assert_fails(run(*compare, cwd=FEEDSTOCK, env={"PYTHONPATH": REPLAY}), "MobileNetV3 is wrong")
