"""Generated models agree with eager mode. agreement.py also fails if the engine takes too few."""

import sys
from pathlib import Path

import pytest

from machines import output_of, run

AGREEMENT = Path(__file__).with_name("agreement.py")
# Without AVX-512, the two settings choose the same tiles.
TILES = {"widest": {}, "no AVX-512": {"PADDLE_AVX512": 0}}


@pytest.mark.parametrize(
    ("tiles", "first", "count"),
    [
        ("widest", 0, 80),
        ("no AVX-512", 80, 80),
        pytest.param("widest", 1000, 1000, marks=pytest.mark.heavy),
        pytest.param("no AVX-512", 2000, 1000, marks=pytest.mark.heavy),
    ],
)
def test_a_seeded_sample_agrees(tiles, first, count):
    output_of(sys.executable, "-B", AGREEMENT, first, count, env=TILES[tiles])


def test_a_sample_fails_if_the_engine_takes_none_of_it():
    result = run(sys.executable, "-B", AGREEMENT, 0, 4, env={"PADDLE_KERNELS": 0})
    assert result.returncode == 1 and "agree without it" in result.stdout, result.stdout
