"""Each weight is held once, and the memory of one large input goes back."""

import json
import sys
from pathlib import Path

import pytest
from model import Model

from machines import output_of
from paddle_kernels import engine

# Each has about 64 MiB of weights.
MODELS = {
    "one matrix": Model([1, 4096], ["x @ w(4096, 4096)"], format="pdmodel"),
    "one transposed matrix": Model([1, 4096], ["paddle.matmul(x, w(4096, 4096), False, True)"]),
    "fast convolutions": Model(
        [1, 384, 20, 20], ["F.conv2d(x, w(384, 384, 3, 3), padding=1)"] * 12
    ),
    "an unrolled loop": Model(
        [1, 4096],
        ["(lambda k: sum((x * n) @ k.t() * w(4096) for n in range(2, 12)))(w(4096, 4096))"],
    ),
    "a tied embedding": Model(
        [1, 1024],
        [
            "(lambda k: paddle.matmul(F.embedding(x.argmax(1, False), k), k, False, True))"
            "(w(16384, 1024))"
        ],
    ),
}


def memory_use(files, *steps, **env):
    program = Path(__file__).with_name("memory_use.py")
    output = output_of(sys.executable, "-B", program, *files, *steps, env=env)
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("name", MODELS)
def test_weights(name, tmp_path):
    files = MODELS[name].save(tmp_path / "model")
    assert engine.partition(files[0].read_bytes(), files[1]).subgraphs
    weights, used = files[1].stat().st_size / 2**20, memory_use(files, list(MODELS[name].shape))
    assert weights * 0.9 < used["peak of loading"] < weights * 1.5
    assert used["after"][0] < weights * 1.25 + 32


def test_the_engine_makes_no_copy_of_a_matrix_that_paddle_reads_too(tmp_path):
    """Paddle's own loader keeps two copies of what it reads, so the measure is Paddle alone."""
    line = "(lambda k: x @ k + paddle.take_along_axis(k, x.astype('int64'), 0))(w(4096, 4096))"
    files = Model([1, 4096], [line]).save(tmp_path / "model")
    assert engine.partition(files[0].read_bytes(), files[1]).subgraphs
    ours, alone = (memory_use(files, [1, 4096], PADDLE_KERNELS=value) for value in "10")
    assert ours["peak of loading"] < alone["peak of loading"] + 16
    assert ours["after"][0] < alone["after"][0] + 16


def test_the_arena_follows_the_usual_inputs(tmp_path):
    lines = ["F.conv2d(x, w(64, 1, 1, 1))", "F.max_pool2d(x, 16)"]
    files = Model([1, 1, 16, 16], lines, [2, 3]).save(tmp_path / "model")
    large = [1, 1, 1024, 1024]
    once, shrunk, _, twice, deleted = memory_use(files, large, "shrink", large, "shrink", "delete")[
        "after"
    ]
    assert min(once, twice) > 250 and max(shrunk, deleted) < 32
