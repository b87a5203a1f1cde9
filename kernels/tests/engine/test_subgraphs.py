"""Generated subgraphs without Paddle: under the sanitizers, and on each machine's vectors."""

import functools
import sys
from pathlib import Path

import numpy as np
import pytest
from accuracy import difference
from subgraph_files import read_tensor

from machines import NATIVE, output_of, run

SEEDS, FEW_SEEDS = 300, 24


@pytest.fixture(scope="module")
def cases_in(tmp_path_factory):
    @functools.cache
    def written(precision, seeds=SEEDS):
        folder, program = (
            tmp_path_factory.mktemp("cases"),
            Path(__file__).with_name("subgraph_cases.py"),
        )
        output_of(sys.executable, "-B", program, folder, seeds, precision)
        found = sorted(folder.glob("case-*"))
        assert len(found) > seeds / 2
        return found

    return written


@pytest.fixture
def cases(cases_in):
    return cases_in("float32")


def faults(program, cases, threads, folder, env=None):
    """With several threads, run_subgraph also has two callers share the subgraph."""
    for case in cases:
        prefix = folder / f"{case.name}-"
        result = run(*program, case / "case", threads, 1, prefix, env=env)
        if result.returncode:
            yield f"{case}: status {result.returncode}: {result.stdout[:2000]}"
            continue
        for place, path in enumerate(sorted(case.glob("expected*"))):
            single, exact, allowed = np.load(path).values()
            actual = read_tensor(f"{prefix}{place}", single.dtype)
            if fault := difference(actual, single, exact, allowed):
                yield f"{case}: {fault}"


@pytest.mark.heavy
@pytest.mark.parametrize("cpu", ["NEON", "VLEN 128", "VLEN 256", "VLEN 512", "VLEN 1024", "no V"])
def test_they_agree_with_eager_mode(command, cases, cpu, tmp_path):
    assert not "\n".join(faults(command("run_subgraph", cpu), cases, 1, tmp_path))


@pytest.mark.parametrize(
    ("cpu", "seeds"),
    [
        *((cpu, FEW_SEEDS) for cpu in ("NEON FP16", "Zvfh 256")),
        *(
            pytest.param(cpu, SEEDS, marks=pytest.mark.heavy)
            for cpu in ("NEON FP16", "Zvfh 128", "Zvfh 256", "Zvfh 512", "Zvfh 1024")
        ),
    ],
)
def test_they_agree_in_float16(command, cases_in, cpu, seeds, tmp_path):
    cases = cases_in("float16", seeds)
    assert not "\n".join(faults(command("run_subgraph", cpu), cases, 1, tmp_path))
    # A run that is redone in float32 shows nothing about float16.
    assert len(list(tmp_path.glob("*-redone"))) < len(cases) / 5


@pytest.mark.heavy
@pytest.mark.parametrize(("sanitizer", "avx512"), [("address", 1), ("address", 0), ("thread", 1)])
def test_a_sanitizer_finds_nothing(build, cases, sanitizer, avx512, tmp_path):
    program = [build("run_subgraph", NATIVE, sanitizer)]
    assert not "\n".join(faults(program, cases, 4, tmp_path, {"PADDLE_AVX512": avx512}))
