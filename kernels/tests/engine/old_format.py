"""Build programs in the .pdmodel format, for which Paddle 3.3 has lost some of its functions."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import paddle
from paddle.base.framework import Variable
from paddle.base.layer_helper import LayerHelper
from paddle.base.proto import framework_pb2 as proto
from paddle.nn import functional
from paddle.pir_utils import OldIrGuard


def operator(kind, inputs, output="Out", **attributes):
    helper = LayerHelper(kind)
    out = helper.create_variable_for_type_inference(next(iter(inputs.values())).dtype)
    helper.append_op(type=kind, inputs=inputs, outputs={output: out}, attrs=attributes)
    return out


def unary(kind):
    return lambda x: operator(kind, {"X": x})


def binary(kind):
    return lambda x, y: operator(kind, {"X": x, "Y": y}, axis=-1)


def reduction(kind):
    def reduce(x, axis=None, keepdim=False):
        axes = [axis] if isinstance(axis, int) else axis
        return operator(kind, {"X": x}, dim=axes or [0], keep_dim=keepdim, reduce_all=not axes)

    return reduce


def matmul(x, y, transpose_x=False, transpose_y=False):
    # Models from before Paddle 2.0 have the first, which does not broadcast.
    if len(x.shape) == len(y.shape) > 2 and x.shape[:-2] == y.shape[:-2] and x.shape[-1] % 2:
        return operator(
            "matmul", {"X": x, "Y": y}, transpose_X=transpose_x, transpose_Y=transpose_y
        )
    return operator("matmul_v2", {"X": x, "Y": y}, trans_x=transpose_x, trans_y=transpose_y)


def fc(x, weight, bias):
    """As `static.nn.fc` wrote it."""
    axis = len(x.shape) - 1
    product = operator("mul", {"X": x, "Y": weight}, x_num_col_dims=axis, y_num_col_dims=1)
    return operator("elementwise_add", {"X": product, "Y": bias}, axis=axis)


def rnn(x, states, weights, *settings):
    helper = LayerHelper("rnn")
    out, *finals = (helper.create_variable_for_type_inference(x.dtype) for _ in (x, *states))
    sides = {
        name: helper.create_variable_for_type_inference("uint8")
        for name in ("Reserve", "DropoutState")
    }
    names = "dropout_prob is_bidirec input_size hidden_size num_layers mode seed is_test"
    helper.append_op(
        type="rnn",
        inputs={"Input": x, "PreState": states, "WeightList": weights},
        outputs={"Out": out, "State": finals, **sides},
        attrs=dict(zip(names.split(), settings, strict=True)),
    )
    return out, finals


def add_idle_attributes(program):
    """Paddle 2 saved these with many operators."""
    document = proto.ProgramDesc.FromString(program.read_bytes())
    for op in document.blocks[0].ops:
        for name, kind, value in (
            ("use_quantizer", proto.BOOLEAN, {"b": False}),
            ("fuse_activation", proto.STRING, {"s": ""}),
            ("Scale_out", proto.FLOAT, {"f": 1}),
        ):
            if op.type.startswith(("conv", "elementwise")) and name not in [
                a.name for a in op.attrs
            ]:
                op.attrs.add(name=name, type=kind, **value)
    program.write_bytes(document.SerializeToString())


FUNCTIONS = {
    **{name: unary(name) for name in ("abs", "exp", "logical_not", "sigmoid", "sqrt", "tanh")},
    **{name: unary(name) for name in ("cos", "floor", "log", "rsqrt", "sin", "square")},
    "multiply": binary("elementwise_mul"),
    "maximum": binary("elementwise_max"),
    "minimum": binary("elementwise_min"),
    **{name: reduction(f"reduce_{name}") for name in ("any", "max", "min", "sum")},
    "argmax": lambda x, axis, keepdim: operator(
        "arg_max", {"X": x}, axis=axis, keepdims=keepdim, dtype=3
    ),
    "grid_sample": lambda x, grid, **settings: operator(
        "grid_sampler", {"X": x, "Grid": grid}, "Output", **settings
    ),
    "matmul": matmul,
    "gelu": lambda x, approximate=False: operator("gelu", {"X": x}, approximate=approximate),
    "softplus": lambda x, beta=1: operator("softplus", {"X": x}, beta=float(beta), threshold=20.0),
}


@contextmanager
def building():
    # Arithmetic looks up the line of its caller for a warning, which is slow.
    with OldIrGuard(), patch("inspect.stack", lambda: [(None, "", 0)] * 2), ExitStack() as stack:
        for owner in (paddle, functional, Variable):
            own = {name: function for name, function in FUNCTIONS.items() if hasattr(owner, name)}
            stack.enter_context(patch.multiple(owner, **own))
        yield
