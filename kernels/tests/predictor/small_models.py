"""Small saved models, and the usual steps of running one."""

import struct
from pathlib import Path

import numpy as np
import paddle
from paddle import inference, nn, static
from paddle.base.proto import framework_pb2 as proto

SHAPE = [1, 3, 24, 24]


def image(level):
    return np.full(SHAPE, level, "float32")


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape, "float32")


class Files:
    program: Path
    parameters: Path

    def config(self, in_buffers=False):
        config = inference.Config(str(self.program), str(self.parameters))
        if in_buffers:
            program, parameters = self.program.read_bytes(), self.parameters.read_bytes()
            config = inference.Config()
            config.set_model_buffer(program, len(program), parameters, len(parameters))
        config.disable_glog_info()
        return config

    def predictor(self):
        return inference.create_predictor(self.config())


class Saved(Files):
    """A layer in eager mode, and its files."""

    def __init__(self, folder, layer=None, shape=(None, *SHAPE[1:])):
        paddle.seed(0)
        self.layer = layer or nn.Sequential(nn.Conv2D(3, 8, 3), nn.ReLU(), nn.Conv2D(8, 4, 3))
        self.layer.eval()
        self.prefix = f"{folder}/model"
        paddle.jit.save(self.layer, self.prefix, [paddle.static.InputSpec([*shape], name="x")])
        self.parameters = Path(folder, "model.pdiparams")
        (self.program,) = (*Path(folder).glob("model.json"), *Path(folder).glob("model.pdmodel"))

    def check(self, result, level):
        expected = self.layer(paddle.to_tensor(image(level))).numpy()
        np.testing.assert_allclose(result, expected, atol=1e-4)


class Built(Files):
    """A JSON model of `function(x, *weights)`, whose weights are named w0, w1 and so on."""

    def __init__(self, folder, function, shape, *weights, **options):
        self.prefix = f"{folder}/model"
        self.program, self.parameters = Path(folder, "model.json"), Path(folder, "model.pdiparams")
        paddle.enable_static()
        try:
            programs = static.program_guard(static.Program(), static.Program())
            with static.scope_guard(static.Scope()), programs:
                parameters = [parameter(f"w{index}", one) for index, one in enumerate(weights)]
                x = static.data("x", shape)
                outputs = function(x, *parameters)
                static.save_inference_model(self.prefix, [x], outputs, static.Executor(), **options)
        finally:
            paddle.disable_static()


def parameter(name, values):
    static.global_scope().var(name).get_tensor().set(values, paddle.CPUPlace())
    return paddle.create_parameter(values.shape, "float32", attr=paddle.ParamAttr(name))


def record(array, lod=()):
    """What a parameter file holds for a float32 array."""
    levels = b"".join(struct.pack(f"<{len(one) + 1}Q", 8 * len(one), *one) for one in lod)
    text = proto.VarType.TensorDesc(data_type=proto.VarType.FP32, dims=array.shape)
    head = struct.pack("<IQ", 0, len(lod)) + levels + struct.pack("<II", 0, text.ByteSize())
    return head + text.SerializeToString() + array.tobytes()


class Old(Files):
    """A .pdmodel from x to y. A variable is a weight, or a shape."""

    def __init__(self, folder, variables, *operators):
        program = proto.ProgramDesc()
        block = program.blocks.add(idx=0, parent_idx=-1)
        block.vars.add(name="feed", persistable=True).type.type = proto.VarType.FEED_MINIBATCH
        block.vars.add(name="fetch", persistable=True).type.type = proto.VarType.FETCH_LIST
        weights = {name: v for name, v in sorted(variables.items()) if isinstance(v, np.ndarray)}
        for name, value in variables.items():
            kind = block.vars.add(name=name, persistable=name in weights).type
            kind.type, tensor = proto.VarType.DENSE_TENSOR, kind.dense_tensor.tensor
            tensor.data_type = proto.VarType.FP32
            tensor.dims.extend(value.shape if name in weights else value)
        ends = (
            ("feed", {"X": "feed"}, {"Out": "x"}, {"col": 0}),
            ("fetch", {"X": "y"}, {"Out": "fetch"}, {"col": 0}),
        )
        fields = {
            bool: "BOOLEAN b",
            int: "INT i",
            float: "FLOAT f",
            list: "INTS ints",
            str: "STRING s",
        }
        for kind, inputs, outputs, attributes in (ends[0], *operators, ends[1]):
            operator = block.ops.add(type=kind)
            for slots, names in ((operator.inputs, inputs), (operator.outputs, outputs)):
                for slot, name in names.items():
                    slots.add(parameter=slot, arguments=[name])
            for name, value in attributes.items():
                code, field = fields[type(value)].split()
                operator.attrs.add(name=name, type=code, **{field: value})
        self.prefix = f"{folder}/old"
        self.program, self.parameters = Path(folder, "old.pdmodel"), Path(folder, "old.pdiparams")
        self.program.write_bytes(program.SerializeToString())
        self.parameters.write_bytes(b"".join(map(record, weights.values())))

    def config(self, in_buffers=False):
        config = super().config(in_buffers)
        # After these passes a product takes only as many axes as were declared.
        for kind in ("matmul", "matmul_v2"):
            config.delete_pass(f"gpu_cpu_map_{kind}_to_mul_pass")
        return config


def product(x, weight, result):
    plain = {"trans_x": False, "trans_y": False}
    return "matmul_v2", {"X": x, "Y": weight}, {"Out": result}, plain


def old_product(folder, weight):
    rows, columns = weight.shape
    return Old(folder, {"x": [-1, rows], "y": [-1, columns], "w0": weight}, product("x", "w0", "y"))


def feed(predictor, level):
    predictor.get_input_handle("x").copy_from_cpu(image(level))


def output(predictor):
    return predictor.get_output_handle(predictor.get_output_names()[0])


def read(predictor):
    return output(predictor).copy_to_cpu()


def ask(predictor, x):
    predictor.get_input_handle("x").copy_from_cpu(x)
    predictor.run()
    return read(predictor)


def answer(predictor, level):
    return ask(predictor, image(level))


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)
