"""The engine runs the real OCR graphs on every machine, and agrees with ONNX Runtime."""

import runpy

import pytest

import kernels_project
from benchmarks import environments, float16_reading
from benchmarks.engine_counts import run_subgraphs, subgraph_files
from support import output_of

pytestmark = pytest.mark.heavy
machines = runpy.run_path(str(kernels_project.PROJECT / "tests/machines.py"))
# Small, since emulation is slow, but with real text.
SHAPES = {"det": (1, 3, 96, 224), "cls": (2, 3, 48, 192), "rec": (2, 3, 48, 104)}


@pytest.fixture(autouse=True)
def compilers_and_emulators(monkeypatch):
    variables = kernels_project.build_environment() | kernels_project.machines_environment()
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))


def check_graphs(program, threads, folder, **env):
    for name, shape in SHAPES.items():
        model = environments.ocr_model(name, shape)
        files = subgraph_files(model)
        output_of(*program, files / "case", threads, 1, folder / name, env=env)
        run_subgraphs("check", model, folder / f"{name}0", "float32")


@pytest.mark.parametrize("cpu", ["NEON", "VLEN 128", "VLEN 256", "VLEN 512", "VLEN 1024"])
def test_under_emulation(shared, cpu, tmp_path):
    program = machines["build"](shared, "run_subgraph", machines["CPUS"][cpu][0])
    check_graphs([*machines["emulator"](cpu), program], 1, tmp_path)


@pytest.mark.parametrize(("sanitizer", "avx512"), [("address", 1), ("address", 0), ("thread", 1)])
def test_under_a_sanitizer(shared, sanitizer, avx512, tmp_path):
    program = machines["build"](shared, "run_subgraph", sanitizer=sanitizer)
    check_graphs([program], 4, tmp_path, PADDLE_AVX512=avx512)


@pytest.fixture(params=["NEON FP16", "Zvfh 256"])
def with_float16(shared, request):
    program = machines["build"](shared, "run_subgraph", machines["CPUS"][request.param][0])
    return [*machines["emulator"](request.param), program]


@pytest.mark.parametrize("name", float16_reading.RECOGNISERS)
def test_clean_lines_read_the_same_in_float16(with_float16, name):
    lines = float16_reading.read_lines(with_float16, name, "clean", 6)
    assert lines.float16 == lines.float32
    # The recognisers, being made for Chinese, often leave out spaces.
    assert "".join(lines.float16).replace(" ", "") == "".join(lines.true).replace(" ", "")


@pytest.mark.parametrize("name", ["det", "v6 small det"])
def test_a_white_word_on_black_is_found_in_float16(with_float16, name, tmp_path):
    """It takes the older detector's values close to the largest float16."""
    model = float16_reading.with_lines(name, "white word", 3)
    output_of(*with_float16, subgraph_files(model, "float16") / "case", 1, 1, tmp_path / "output")
    run_subgraphs("check", model, tmp_path / "output0", "float16")
