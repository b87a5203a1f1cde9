"""What the engine takes, and that it leaves all that it does not understand."""

import json

import numpy as np
import paddle
import pytest
from model import FORMATS, Model, configure, predict
from networks import Network
from paddle import inference
from paddle.base.proto import framework_pb2 as proto

from paddle_kernels import engine
from paddle_kernels.predictor import api

CONVOLUTION = "F.conv2d(x, w(4, 4, 3, 3), padding=1)"
# Each is one subgraph with nothing left, in both formats.
WHOLE = {
    "padding": [
        CONVOLUTION,
        "F.pad(x, [1, 0, 2, 1], 'reflect')",
        "F.pad(x, [0, 1, 0, 1])",
        CONVOLUTION,
    ],
    "sampling": [CONVOLUTION, "F.grid_sample(x, x[:, :3, :, :2].tanh() * 1.2)"],
    "RMSNorm": ["x * (x.square().mean(-1, keepdim=True) + 1e-6).rsqrt()", "x @ w(6)"],
    "weights made of constants": ["F.conv2d(x, w(4, 4, 1, 1) * positive(4, 1, 1, 1).rsqrt())"],
    "integers": ["F.embedding(x.argmax(-1, False) * 3 % 5, w(5, 8), 2)", "x @ w(8, 3)"],
    "masks": [CONVOLUTION, "paddle.where(x > t[0], x, t[0])"],
    "shapes": [CONVOLUTION, "x[:, : (paddle.shape(x)[1] + 1) // 2]"],
    "LSTM": ["rnn(x[0], 'LSTM', 5, 2, 2, w)"],
    "GRU": ["rnn(x[0], 'GRU', 5, 1, 1, w)"],
    "volumes": [
        "F.max_pool3d(F.conv3d(x.unsqueeze(1), w(3, 1, 3, 3, 3), padding=1), 2)",
        "F.conv3d_transpose(x, w(3, 2, 3, 2, 2), stride=2)",
    ],
}


def partition(files):
    return engine.partition(files[0].read_bytes(), files[1])


def left_of(files):
    return partition(files).left


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("name", WHOLE)
def test_a_model_is_taken_whole(name, suffix, tmp_path):
    network = Network(Model([2, 4, 5, 6], WHOLE[name], format=suffix), tmp_path)
    assert not left_of(network.files)
    network.check(network.predictor(), network.example())


def test_an_operator_of_paddles_does_not_cut_the_branches_beside_it(tmp_path):
    branch = f"F.elu(x) + {CONVOLUTION}"
    network = Network(
        Model([1, 4, 5, 6], [branch, *[f"F.elu(t[0]) + {CONVOLUTION}"] * 5]), tmp_path
    )
    assert len(partition(network.files).subgraphs) == 1
    network.check(network.predictor(), network.example())


@pytest.mark.parametrize("flow", ["loop", "branch"])
def test_the_body_of_a_loop_or_a_branch_is_taken(flow, tmp_path):
    line = f"{flow}(lambda x, k=w(6, 6), j=w(6, 6): (x @ k + t[0] @ j).tanh(), x)"
    network = Network(Model([1, 4, 5, 6], [line]), tmp_path)
    parts = partition(network.files)
    assert "matmul" not in [kind for kind, _ in parts.left]
    # A product that is the same in each round runs once, before the loop.
    before = [step for step in parts.blocks[parts.program.main] if step in parts.subgraphs]
    assert len(before) == (flow == "loop") and len(parts.subgraphs) == 2
    network.check(inference.create_predictor(configure(network.files)), network.example())


def test_an_empty_batch_can_be_sampled(tmp_path):
    network = Network(Model([1, 4, 6, 6], WHOLE["sampling"], dynamic_axes=[0]), tmp_path)
    predictor = network.predictor()
    assert predict(predictor, network.example([0, 4, 6, 6]))[0].shape == (0, 4, 3, 6)
    assert not api.entries[id(predictor)].member.fallback_answered


def test_an_empty_batch_keeps_a_long_axis_through_squeeze(tmp_path):
    model = Model([1, 4, 6, 1], [CONVOLUTION, "x.squeeze(-1)"], dynamic_axes=[0, 3])
    network = Network(model, tmp_path)
    assert predict(network.predictor(), network.example([0, 4, 6, 5]))[0].shape == (0, 4, 6, 5)


@pytest.mark.parametrize("shape", [[1, 1031], [1, 7, 1031]])
def test_a_few_rows_times_a_large_matrix_that_is_no_constant(shape, tmp_path):
    line = "(x @ (w(1031, 1045) * x.mean())).tanh()"
    network = Network(Model(shape, [line]), tmp_path)
    network.check(network.predictor(threads=2), network.example())


def edit_pdmodel(files, edit):
    document = proto.ProgramDesc.FromString(files[0].read_bytes())
    edit(document.blocks[0], next(op for op in document.blocks[0].ops if op.type == "conv2d"))
    files[0].write_bytes(document.SerializeToString())


def with_attribute(name, kind, **value):
    def edit(block, op):
        kept = [one for one in op.attrs if one.name != name]
        op.CopyFrom(proto.OpDesc(type=op.type, inputs=op.inputs, outputs=op.outputs, attrs=kept))
        op.attrs.add(name=name, type=kind, **value)

    return edit


def with_sequences(block, op):
    next(one for one in block.vars if one.name == "x").type.dense_tensor.legacy_lod_level = 1


UNUSUAL = {
    "attribute fuse_relu": with_attribute("fuse_relu", proto.BOOLEAN, b=True),
    "attribute fuse_activation": with_attribute("fuse_activation", proto.STRING, s="relu"),
    "attribute Scale_in": with_attribute("Scale_in", proto.FLOAT, f=2),
    "attribute invented": with_attribute("invented", proto.INT, i=0),
    "padding is NOTSET": with_attribute("padding_algorithm", proto.STRING, s="NOTSET"),
    "input ResidualData": lambda _, op: op.inputs.add(parameter="ResidualData", arguments=["x"]),
    "no plain tensor": with_sequences,
}


@pytest.mark.parametrize("words", UNUSUAL)
def test_a_pdmodel_operator_with_anything_undeclared_is_left(words, tmp_path):
    files = Model([1, 4, 5, 6], [CONVOLUTION], format="pdmodel").save(tmp_path / "model")
    assert not left_of(files)
    edit_pdmodel(files, UNUSUAL[words])
    ((kind, reason),) = left_of(files)
    assert kind == "conv2d" and words in reason


@pytest.mark.parametrize("key", ["A", "I"])
def test_a_json_operator_with_one_more_attribute_or_input_is_left(key, tmp_path):
    files = Model([1, 4, 5, 6], [CONVOLUTION]).save(tmp_path / "model")
    document = json.loads(files[0].read_text())
    operators = document["program"]["regions"][0]["blocks"][0]["ops"]
    entry = next(op for op in operators if op["#"] == "1.conv2d")
    entry[key].append(
        {"A": {"N": "invented", "AT": {"#": "0.a_i32", "D": 0}}, "I": entry["I"][0]}[key]
    )
    files[0].write_text(json.dumps(document))
    assert [kind for kind, _ in left_of(files)] == ["conv2d"]


def test_a_json_fc_keeps_its_bias(tmp_path):
    network = Network(Model([3, 8], ["F.relu(fc(x, w(8, 5), w(5)))"], is_fused=True), tmp_path)
    assert '"1.fc"' in network.files[0].read_text()
    network.check(network.predictor(), network.example())


def test_a_layer_whose_state_is_not_saved_keeps_the_engine(tmp_path):
    lstm, x = paddle.nn.LSTM(8, 8).eval(), np.ones([2, 5, 8], "float32")
    paddle.jit.save(lstm, str(tmp_path / "m"), [paddle.static.InputSpec([None, 5, 8], name="x")])
    files = tmp_path / "m.json", tmp_path / "m.pdiparams"
    assert "non_persistable" in files[0].read_text() and not left_of(files)
    actual = predict(inference.create_predictor(configure(files)), x)[0]
    np.testing.assert_allclose(actual, lstm(paddle.to_tensor(x))[0].numpy(), atol=1e-6)


def test_padding_moves_into_the_layers_that_follow_it(tmp_path):
    lines = [f"F.relu({CONVOLUTION})", "F.pad(x, [0, 1, 0, 1])"]
    lines.append("F.max_pool2d(x, 2, 1, ceil_mode=True) + F.conv2d(x, w(4, 4, 2, 2))")
    network = Network(Model([1, 4, 5, 6], lines), tmp_path)
    assert "Pad" not in [node.kind for node in partition(network.files).subgraphs[0].nodes]
    network.check(network.predictor(), network.example())


@pytest.mark.parametrize("shape", [[2, 24, 150, 131], [1, 24, 5, 6]])
def test_a_large_image_runs_in_blocks_and_bands(shape, tmp_path):
    lines = [
        "F.conv2d(x, w(24, 24, 3, 2), stride=[2, 1], padding=[4, 0, 1, 1])",
        "x * F.sigmoid(F.conv2d(x.mean([2, 3], keepdim=True), w(24, 24, 1, 1)))",
        "F.gelu(F.conv2d(paddle.concat([x, t[1]], 1), w(90, 48, 1, 1))) * w(90, 1, 1)",
        "F.conv2d(x, w(24, 90, 1, 1)) + t[2]",
    ]
    network = Network(Model(shape, lines), tmp_path)
    kinds = [node.kind for node in partition(network.files).subgraphs[0].nodes]
    assert kinds.count("Pointwise") == 1 and "Concat" not in kinds
    network.check(network.predictor(2), network.example())


def test_a_pdmodel_with_a_loop_keeps_the_engine_around_it(tmp_path):
    lines = [CONVOLUTION, "loop(lambda x: x * 0.5 + 1, x)", "x.tanh()", CONVOLUTION]
    network = Network(Model([1, 4, 6, 6], lines, format="pdmodel"), tmp_path)
    parts = partition(network.files)
    assert "conv2d" not in [kind for kind, _ in parts.left] and len(parts.subgraphs) == 2
    network.check(inference.create_predictor(configure(network.files)), network.example())
