"""Build programs in the .pdmodel format, for which Paddle 3.3 has lost some of its functions."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import paddle
from paddle.base.framework import Variable
from paddle.base.layer_helper import LayerHelper
from paddle.nn import functional
from paddle.pir_utils import OldIrGuard


def operator(kind, inputs, **attributes):
    helper = LayerHelper(kind)
    out = helper.create_variable_for_type_inference(next(iter(inputs.values())).dtype)
    helper.append_op(type=kind, inputs=inputs, outputs={"Out": out}, attrs=attributes)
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


FUNCTIONS = {
    **{name: unary(name) for name in ("abs", "exp", "logical_not", "sigmoid", "sqrt", "tanh")},
    "multiply": binary("elementwise_mul"),
    "maximum": binary("elementwise_max"),
    "minimum": binary("elementwise_min"),
    "sum": reduction("reduce_sum"),
    "matmul": matmul,
    "gelu": lambda x, approximate=False: operator("gelu", {"X": x}, approximate=approximate),
    "softplus": lambda x, beta=1: operator("softplus", {"X": x}, beta=float(beta), threshold=20.0),
}


@contextmanager
def building():
    # Each operator would record its call stack, which takes most of the time.
    with OldIrGuard(), patch("traceback.extract_stack", list), ExitStack() as stack:
        for owner in (paddle, functional, Variable):
            own = {name: function for name, function in FUNCTIONS.items() if hasattr(owner, name)}
            stack.enter_context(patch.multiple(owner, **own))
        yield
