"""Broadcast arithmetic, and operators that are no more than that in inference."""

from ..nodes import Constant, Node, activate, broadcasting, cast, constant, elementwise, unsqueeze
from .declarations import lowers
from .operands import Operands, require

OLD_NAMES = {
    "elementwise_add": "add",
    "elementwise_div": "divide",
    "elementwise_floordiv": "floor_divide",
    "elementwise_max": "maximum",
    "elementwise_min": "minimum",
    "elementwise_mod": "remainder",
    "elementwise_mul": "multiply",
    "elementwise_sub": "subtract",
}


def aligned(x: Node, axis: int, rank: int) -> Node:
    """x, with its first axis at `axis` of a tensor of that rank."""
    extra = rank - axis - x.rank
    require(axis >= 0 and extra >= 0, "its axis is out of range")
    if isinstance(x, Constant):
        return constant(x.values.reshape(x.values.shape + (1,) * extra))
    return unsqueeze(x, *[-1] * extra) if extra else x


def arithmetic(name: str, x: Node, y: Node) -> Node:
    if x.dtype.startswith("int"):
        require(name != "divide", "it divides integers")
        wide = [cast(x, "int64"), cast(y, "int64")]
        return cast(broadcasting("IntegerArithmetic", wide, "int64", op=name), x.dtype)
    require(x.dtype == "float32", "an input is not float32")
    require(name not in ("floor_divide", "remainder"), "its inputs are not integers")
    # Fusion looks for the constant on the right.
    if isinstance(x, Constant) and name in ("add", "multiply"):
        x, y = y, x
    return elementwise(name, x, y)


@lowers(json=f"{' '.join(OLD_NAMES.values())}(x y)", pdmodel=f"{' '.join(OLD_NAMES)}(X Y; axis)")
def binary(op: Operands) -> Node:
    x, y = op.alike("x", "y")
    # Paddle 2 can align the smaller operand at any axis.
    if (axis := op.number("axis", -1)) != -1:
        rank = max(x.rank, y.rank)
        x, y = (x, aligned(y, axis, rank)) if x.rank == rank else (aligned(x, axis, rank), y)
    return arithmetic(OLD_NAMES.get(op.kind, op.kind), x, y)


@lowers(json="add_n(inputs[]:x)")
def add_n(op: Operands) -> Node:
    total, *others = op.tensors()
    for other in others:
        total = arithmetic("add", total, other)
    return total


@lowers("prelu(X Alpha; data_format mode)")
def prelu(op: Operands) -> Node:
    x, slopes, mode = op.tensor(), op.weights("alpha"), op.get("mode")
    require(mode == "all" or (mode == "channel" and x.rank > 1), f"its mode is {mode}")
    if mode == "all":
        return elementwise("prelu", x, constant(slopes.reshape(())))
    axis = x.rank - 1 if op.channels_last() else 1
    return elementwise("prelu", x, aligned(constant(slopes.ravel()), axis, x.rank))


@lowers(
    json="scale(x scale; bias bias_after_scale)",
    pdmodel="scale(X ScaleTensor:scale !BiasTensor; scale bias bias_after_scale)",
)
def scale(op: Operands) -> Node:
    x, factor, bias = op.any_tensor(), op.number("scale"), op.number("bias", 0)
    steps = [("multiply", factor, 1), ("add", bias, 0)]
    is_bias_last = op.get("bias_after_scale", True)
    if x.dtype.startswith("int"):
        for name, number, neutral in steps if is_bias_last else steps[::-1]:
            require(number == int(number), "it scales integers by a fraction")
            x = x if number == neutral else arithmetic(name, x, constant(int(number), x.dtype))
        return x
    if is_bias_last:
        return activate(op.tensor(), scale=factor, shift=bias)
    return activate(activate(op.tensor(), shift=bias), scale=factor)


@lowers(
    json="dropout(x seed_tensor p; is_test mode seed fix_seed)",
    pdmodel="dropout(X Seed; dropout_prob:p is_test dropout_implementation:mode seed fix_seed)",
)
def dropout(op: Operands) -> Node:
    require(op.get("is_test", False), "it is in training mode")
    mode = op.get("mode", "downgrade_in_infer")
    if mode == "upscale_in_train":
        return op.tensor()
    require(mode in ("downgrade_in_infer", "downscale_in_infer"), f"its mode is {mode}")
    return activate(op.tensor(), scale=1 - op.number("p"))


@lowers("assign(X)")
def assign(op: Operands) -> Node:
    return op.any_tensor()


@lowers(json="cast(x; dtype)", pdmodel="cast(X; in_dtype out_dtype:dtype)")
def cast_to(op: Operands) -> Node:
    return cast(op.any_tensor(), op.dtype())
