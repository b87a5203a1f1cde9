"""Half precision: what takes it, how close it stays, and that no overflow reaches the user."""

import math
import sys

import numpy as np
import pytest
from model import Model
from subgraph_files import read_tensor, write_case

from machines import output_of, run
from paddle_kernels import engine, library
from paddle_kernels.engine.halving import halved
from paddle_kernels.engine.nodes import Constant, Weighted

IMAGE = [1, 24, 14, 17]
ATTENTION = "F.softmax(paddle.matmul(x, x, transpose_y=True) * 0.1 + {mask}) @ x"
# Each way to compute a layer, and its largest error as a share of the largest output.
LAYERS = {
    "colour image": (
        Model(
            [1, 3, 9, 41],
            [
                "F.hardswish(F.conv2d(x, w(20, 3, 3, 3), w(20), 2, 1))",
                "F.conv2d(x, w(70, 20, 1, 1))",
            ],
        ),
        3e-3,
    ),
    "depthwise": (Model(IMAGE, ["F.conv2d(x, w(24, 1, 5, 5), w(24), padding=2, groups=24)"]), 3e-3),
    "transposed": (Model(IMAGE, ["F.conv2d_transpose(x, w(24, 9, 3, 3), w(9), stride=2)"]), 3e-3),
    "Winograd": (Model(IMAGE, ["F.conv2d(x, w(40, 24, 3, 3), w(40), padding=1)"]), 2e-2),
    "Fourier": (Model([1, 16, 32, 48], ["F.conv2d(x, w(16, 16, 9, 9), w(16), padding=4)"]), 1e-2),
    "tiny weights": (Model(IMAGE, ["F.conv2d(x * 1000, w(24, 24, 3, 3) * 5e-4, padding=1)"]), 2e-2),
    "deep filter": (
        Model([1, 300, 7, 7], ["F.conv2d(x, w(35, 300, 3, 3), w(35), 2) + x[:, :35, :3, :3]"]),
        6e-3,
    ),
    # In float16 alone, a sum of positive terms stops growing after about 2,000 of them.
    "long product": (Model([3, 20001], ["x.abs() @ positive(20001, 21)"]), 6e-3),
    # These sums pass the largest float16.
    "pooling": (
        Model(
            [1, 2, 90, 90],
            [
                "F.conv2d(x.abs() * 90, positive(20, 2, 1, 1))",
                "F.adaptive_avg_pool2d(x, 1) + F.avg_pool2d(x, 45).mean([2, 3], True)",
            ],
        ),
        3e-3,
    ),
    "attention": (
        Model(
            [2, 19, 24],
            [
                "x @ w(24, 24)",
                ATTENTION.format(mask="(x[:, :, :19] > 9).astype(FLOAT) * -1e9"),
                "F.layer_norm(x, 24) @ w(24, 5)",
            ],
        ),
        6e-3,
    ),
    "LSTM": (Model([9, 2, 6], ["rnn(x, 'LSTM', 17, 1, 2, w)"]), 6e-3),
    # The exp within this sigmoid overflows float32, harmlessly.
    "steep sigmoid": (
        Model(
            IMAGE,
            [
                "F.sigmoid(F.conv2d(x.abs(), positive(8, 24, 1, 1) * -9))",
                "F.conv2d(x, w(8, 8, 1, 1), w(8))",
            ],
        ),
        3e-3,
    ),
    "large offset": (Model(IMAGE, ["F.conv2d(x, w(8, 24, 1, 1))", "x + t[1] + 1e4 - 1e4"]), 3e-3),
}
# Each overflows at another place. The last ones hide it from their output.
OVERFLOWING = {
    "input": ["F.conv2d(x * 1e5, w(8, 24, 1, 1))"],
    "product": ["F.conv2d(x * 1e3, w(8, 24, 1, 1) * 100)"],
    "depthwise": ["F.conv2d(x * 1e3, w(24, 1, 3, 3) * 100, groups=24)"],
    "Winograd": ["F.conv2d(x * 1e3, w(24, 24, 3, 3) * 100, padding=1)"],
    "long product": ["(x.abs() * 30).flatten(1) @ positive(5712, 3)"],
    "elementwise": [
        "F.conv2d(x, w(8, 24, 1, 1) * 300)",
        "x * x.abs()",
        "F.conv2d(x, w(8, 8, 1, 1))",
    ],
    "before a relu": [
        "F.relu(F.conv2d(x.abs() * 1e3, positive(8, 24, 1, 1) * -9))",
        "F.conv2d(x, w(8, 8, 1, 1), w(8))",
    ],
    "in blocks of pixels": [
        "F.interpolate(x * 1e3, [96, 96])",
        "F.relu6(F.conv2d(x, w(40, 24, 1, 1) * 100))",
        "F.conv2d(x, w(8, 40, 1, 1))",
    ],
    "in a recurrent step": [
        "rnn(x[0].transpose([1, 0, 2]), 'RNN_RELU', 9, 1, 1, lambda *s: w(*s).abs() * 3)"
    ],
}
NOTICE = """
import sys, numpy
from paddle import inference
for _ in range(2):
    predictor = inference.create_predictor(inference.Config(*sys.argv[1:]))
    predictor.get_input_handle("x").copy_from_cpu(numpy.full([1, 2], 1.0001, "float32"))
    predictor.run()
    print(predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu().tolist())
"""


def subgraph_of(model, folder):
    program, parameters = model.save(folder / "model")
    (subgraph,) = engine.partition(program.read_bytes(), parameters).subgraphs
    return subgraph


def noise(model):
    return np.random.default_rng(0).standard_normal(model.shape, "float32")


def expected(model, x):
    return model.exact_values([x, x])[-1]


def error_of(actual, exact):
    return abs(actual - exact).max() / abs(exact).max()


@pytest.fixture(params=["NEON FP16", "Zvfh 256"])
def compute(command, request, tmp_path):
    """Gives a model's output, and whether the run was redone in float32."""

    def computed(model, x, precision="float16", threads=1):
        prefix = tmp_path / f"{precision}-{threads}"
        write_case(tmp_path / "case", subgraph_of(model, tmp_path), [x], precision)
        output_of(*command("run_subgraph", request.param), tmp_path / "case", threads, 1, prefix)
        return read_tensor(f"{prefix}0"), prefix.with_name(f"{prefix.name}-redone").exists()

    return computed


@pytest.mark.parametrize("name", LAYERS)
def test_layers(compute, name):
    model, tolerance = LAYERS[name]
    output, is_redone = compute(model, noise(model))
    # An error as small as float32's would mean that float16 did not run.
    assert not is_redone and 1e-5 < error_of(output, expected(model, noise(model))) < tolerance


def test_gelu_on_every_float16(compute):
    x = np.arange(1 << 16, dtype="uint16").view("float16").astype("float32").reshape(-1, 1)
    x = x[~np.isnan(x[:, 0])]
    identity = "paddle.ones([1, 1])"
    output, is_redone = compute(Model(x.shape, [f"F.gelu(x @ {identity}) @ {identity}"]), x)
    with np.errstate(invalid="ignore"):
        exact = x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2
    assert not is_redone
    np.testing.assert_allclose(output, exact, rtol=1e-3, atol=5e-4)


@pytest.mark.parametrize("name", OVERFLOWING)
def test_a_run_that_overflows_is_redone_in_float32(compute, name):
    model = Model(IMAGE, OVERFLOWING[name])
    output, is_redone = compute(model, noise(model), threads=3)
    single, _ = compute(model, noise(model), "float32")
    assert is_redone and np.isfinite(output).all() and output.tobytes() == single.tobytes()


def test_an_overflow_within_winograds_method_costs_only_its_tile(compute):
    model = Model(IMAGE, ["F.conv2d(x, w(40, 24, 3, 3) / 4, padding=1)"])
    x = np.sign(noise(model)) * 15000
    output, is_redone = compute(model, x)
    assert not is_redone and error_of(output, expected(model, x)) < 2e-2


def test_threads_change_no_bit(compute):
    model = Model([1, 24, 30, 30], ["F.conv2d(x, w(24, 24, 3, 3))", "F.conv2d(x, w(70, 24, 1, 1))"])
    one, three = (compute(model, noise(model), threads=count)[0] for count in (1, 3))
    assert one.tobytes() == three.tobytes()


def test_a_cpu_without_float16_is_refused_and_meets_none_of_its_instructions(command, tmp_path):
    model = LAYERS["depthwise"][0]
    write_case(tmp_path / "case", subgraph_of(model, tmp_path), [noise(model)], "float16")
    for cpu in ("NEON", "VLEN 256", "no V"):
        result = run(*command("run_subgraph", cpu), tmp_path / "case", 1, 1, tmp_path / "output")
        assert result.returncode == 1 and result.stdout.startswith("float16 cannot run")


def types_in(lines, folder, shape=IMAGE):
    (subgraph,) = halved([subgraph_of(Model(shape, lines), folder)])

    def nodes_of(subgraph):
        for node in subgraph.nodes:
            yield from nodes_of(node.fields["body"]) if "body" in node.fields else [node]

    assert {node.dtype for node in subgraph.sources + subgraph.results} == {"float32"}
    return [
        (node.kind, node.dtype)
        for node in nodes_of(subgraph)
        if node.kind not in ("Cast", "Transpose") and not isinstance(node, Constant)
    ]


@pytest.mark.parametrize(
    ("line", "kind", "dtype"),
    [
        ("F.max_pool2d(x, 2)", "Pool", "float16"),
        ("x * x.abs() / 6", "Elementwise", "float16"),
        ("F.softmax(x)", "Softmax", "float32"),
        ("F.layer_norm(x, 17)", "LayerNorm", "float32"),
        ("x.sum(1, keepdim=True).tile([1, 24, 1, 1])", "Sum", "float32"),
        ("(1 - F.sigmoid(x) + 1e-8).log()", "Elementwise", "float32"),
        ("x / (x * x + 1)", "Elementwise", "float32"),
    ],
)
def test_what_takes_float16_between_two_layers(line, kind, dtype, tmp_path):
    layer = "F.conv2d(x, w(24, 24, 3, 3), padding=1)"
    types = types_in([layer, line, layer.replace("1)", "2)")], tmp_path)
    assert {found for name, found in types if name == kind} == {dtype}
    assert {found for name, found in types if name == "DenseConvolution"} == {"float16"}


@pytest.mark.parametrize("factor", [1e7, 1e-12])
def test_weights_beyond_float16_stay_float32(factor, tmp_path):
    types = types_in([f"F.conv2d(x, w(8, 24, 3, 3) * {factor})"], tmp_path)
    assert types == [("DenseConvolution", "float32")]


def test_a_tied_embedding_is_halved_once(tmp_path):
    line = (
        "(lambda k: paddle.matmul(F.embedding(x.argmax(1, False), k), k, False, True))(w(900, 64))"
    )
    (subgraph,) = halved([subgraph_of(Model([1, 64], [line]), tmp_path)])
    tables = [
        node.values for node in subgraph.nodes if isinstance(node, Constant) and node.rank == 2
    ]
    assert {(table.ctypes.data, table.dtype.name) for table in tables} == {
        (tables[0].ctypes.data, "float16")
    }
    assert not any(isinstance(node, Weighted) for node in subgraph.nodes)


def test_where_it_cannot_run_one_notice_says_so(tmp_path):
    files = Model([1, 2], ["x @ w(2, 2)"]).save(tmp_path / "model")
    # This is an obstacle on any CPU.
    env = {"PADDLE_KERNELS": 0} if not library.float16_obstacle() else {}
    asked, plain = (
        output_of(sys.executable, "-c", NOTICE, *files, env=env | {"PADDLE_FLOAT16": setting})
        for setting in (1, 0)
    )
    assert (asked.count("PADDLE_FLOAT16=1 has no effect"), plain.count("PADDLE_FLOAT16")) == (1, 0)
    results = [
        [line for line in text.splitlines() if line.startswith("[[")] for text in (asked, plain)
    ]
    assert len(results[0]) == 2 and results[0] == results[1]
