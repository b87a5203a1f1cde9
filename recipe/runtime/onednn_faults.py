"""The operators that oneDNN's passes and kernels get wrong in Paddle 3.3.1.

Each rule reads shapes and attributes, so that a model without the fault is left as it is.
tests/installed/programs/predictor_agreement.py finds such faults.
"""

from collections.abc import Iterator

from .program import Operator, Program, Value

CONVOLUTIONS = {"conv2d", "depthwise_conv2d", "conv3d", "conv2d_transpose"}
PRODUCTS = {"matmul", "fc"}
RESIZES = {"nearest_interp", "bilinear_interp"}
SIMPLE_ACTIVATIONS = {"relu", "relu6", "sigmoid", "tanh", "swish", "hardswish", "gelu"}
OTHER_ACTIVATIONS = {"abs", "clip", "hardsigmoid", "leaky_relu", "mish", "sqrt"}
ARITHMETIC = {"add", "subtract", "multiply", "divide"}
CHANNELS_LAST = {"NLC", "NWC", "NHWC", "NDHWC"}
# What a convolution and a matrix product can absorb of the operators that follow them.
ABSORBED_BY_CONVOLUTIONS = {"add", "batch_norm"}
ABSORBED_BY_PRODUCTS = {"add", "scale", "transpose", "reshape"}
FUSABLE_TYPES = {"f32", "bf16"}
# These passes merge one of the first operators with one of the second, whatever the data type.
# For other types than those above, the merged kernels are missing or skip the second step.
PASSES_BLIND_TO_TYPE = {
    "elementwise_act_onednn_fuse_pass": (ARITHMETIC, SIMPLE_ACTIVATIONS | OTHER_ACTIVATIONS),
    "operator_scale_onednn_fuse_pass": (ARITHMETIC, {"scale"}),
    "operator_reshape_onednn_fuse_pass": ({"transpose"}, {"reshape"}),
    "operator_unsqueeze_onednn_fuse_pass": ({"transpose", "multiply"}, {"unsqueeze"}),
    "shuffle_channel_detect_pass": ({"transpose"}, {"reshape"}),
    "squeeze_transpose_onednn_fuse_pass": ({"squeeze"}, {"transpose"}),
}
# Too many passes start from these to name them all, so copies keep other types out of their way.
FUSED_BY_MANY_PASSES = {*CONVOLUTIONS, "matmul", "batch_norm", "softplus"}
# From this threshold up, softplus and the straight line that replaces it agree in float32.
HARMLESS_SOFTPLUS_THRESHOLD = 15


def follows(value: Value, names: set[str], through: set[str]) -> bool:
    """Whether the value comes from one of `names`, with only operators of `through` between."""
    pending = [value]
    while pending:
        op = pending.pop().source
        if op.name in names:
            return True
        if op.name in through:
            # Passes merge only the operators whose results nothing else needs.
            pending += [earlier for earlier in op.inputs[:2] if len(earlier.users) == 1]
    return False


def failing_passes(program: Program) -> Iterator[str]:
    # It asks a fused convolution for an attribute that its pattern does not match.
    yield "conv_concat_activation_onednn_fuse_pass"
    # It lets Paddle's own kernels overwrite a result of oneDNN's that is still needed.
    yield "inplace_pass"
    # These two take leaky_relu's float64 slope for float32.
    leaky = [op.inputs[0] for op in program.operators if op.name == "leaky_relu"]
    if any(follows(x, CONVOLUTIONS, ABSORBED_BY_CONVOLUTIONS) for x in leaky):
        yield "conv_activation_onednn_fuse_pass"
    if any(follows(x, {"matmul"}, ABSORBED_BY_PRODUCTS) for x in leaky):
        yield "matmul_activation_fuse_pass"
    # A resize of float32 is renamed instead. For the wider types, oneDNN has no kernel to fail in.
    resized = {op.inputs[0].dtype for op in program.operators if op.name in RESIZES}
    if resized & {"ui8", "i8", "f16", "bf16"}:
        yield "onednn_placement_pass"
    steps = {
        (value.source.name, op.name)
        for op in program.operators
        for value in op.inputs
        if value.dtype not in FUSABLE_TYPES
    }
    for name, (firsts, seconds) in PASSES_BLIND_TO_TYPE.items():
        if any(first in firsts and second in seconds for first, second in steps):
            yield name


def mixes_layouts(program: Program) -> bool:
    """After one channels-last operator, Paddle's oneDNN code takes every tensor for such."""
    if not any(op["data_format"] in CHANNELS_LAST for op in program.operators):
        return False
    return not all(
        suits_channels_last(op)
        for op in program.operators
        if not op.is_constant and any(len(value.shape) > 2 for value in op.inputs)
    )


def suits_channels_last(op: Operator) -> bool:
    """Whether the operator is one of those that a plain channels-last network is made of."""
    x = op.inputs[0]
    if op.name in ("conv2d", "depthwise_conv2d", "batch_norm", "pool2d"):
        is_image = len(x.shape) == 4 and op["data_format"] == "NHWC"
        return is_image and not may_have_uneven_windows(op) and not has_wrong_kernel(op)
    if op.name in ("add", "multiply"):
        return x.source.name != "data" and all(len(value.shape) == 4 for value in op.inputs)
    if op.name == "flatten":
        return x.shape[1:3] == [1, 1] and len(op.outputs[0].shape) == 2
    return op.name in ("fetch", *SIMPLE_ACTIVATIONS) and x.source.name != "data"


def may_have_uneven_windows(pool: Operator) -> bool:
    """An adaptive pool's windows can differ in size, but oneDNN's cannot."""
    return bool(pool["adaptive"]) and pool.inputs[1].numbers != [1, 1]


def has_wrong_kernel(op: Operator) -> bool:
    """Whether oneDNN's kernel is wrong for these attributes."""
    if not (op.inputs and op.inputs[0].is_float32):
        return False
    match op.name:
        case "pad":
            # It crashes, whatever the widths and the value.
            return True
        case "pool2d":
            if op["adaptive"]:
                # Paddle itself checks the windows of a static shape.
                return -1 in op.inputs[0].shape[-2:] and may_have_uneven_windows(op)
            return has_wrong_last_window(op)
        case "matmul":
            # An outer product whose second factor is transposed comes out as garbage.
            x, y = op.inputs
            inner_size = x.shape[-2 if op["transpose_x"] else -1 :][0]
            return inner_size == 1 and (op["transpose_y"] or y.source.name == "transpose")
        case "prelu":
            # These names of layouts are unknown to it.
            return op["data_format"] in ("NC", "NCL")
        case "softplus":
            # It ignores the threshold.
            return bool(op["threshold"] < HARMLESS_SOFTPLUS_THRESHOLD)
        case "slice":
            # A start before the beginning is not moved up, and a single element gets an axis.
            starts = zip(op["axes"], op.inputs[1].numbers or [], strict=False)
            is_early = any(start < -max(op.inputs[0].shape[axis], 1) for axis, start in starts)
            return is_early or not op.outputs[0].shape
    return False


def has_slow_kernel(op: Operator) -> bool:
    """The bias of a one-channel map, as text detectors end in, takes oneDNN 100 ns a pixel."""
    if op.name != "add" or op.inputs[0].source.name != "conv2d_transpose":
        return False
    return op.inputs[0].is_float32 and op.inputs[0].shape[1] == 1


def is_wrong_in_old_ir(op: Operator) -> bool:
    """Further faults of a .pdmodel that runs without being translated."""
    if op.name == "pool2d":
        return may_have_uneven_windows(op)
    # oneDNN always resizes about the centres of the pixels.
    if op.name == "nearest_interp":
        is_whole = op["scale"] and all(factor % 1 == 0 for factor in op["scale"])
        return bool(op["align_corners"] or not is_whole)
    return op.name == "bilinear_interp" and bool(op["align_corners"] or op["align_mode"])


def has_wrong_last_window(pool: Operator) -> bool:
    """For ceil_mode, oneDNN is given `stride - 1` more padding at the end of each axis."""
    counts_padding = pool["pooling_type"] == "avg" and not pool["exclusive"]
    is_lopsided = len(pool["paddings"]) > 2 or pool["padding_algorithm"] == "SAME"
    # It refuses padding that is as wide as the window.
    if not pool["ceil_mode"]:
        sizes = pool.inputs[1].numbers or []
        windows = [size for size in sizes for _ in range(len(pool["paddings"]) // len(sizes))]
        is_too_wide = any(a >= b for a, b in zip(pool["paddings"], windows, strict=False))
        return is_too_wide or (counts_padding and is_lopsided)
    axes = zip(pool.inputs[1].numbers or [], pool["strides"], pool["paddings"], strict=False)
    is_too_wide = any(padding + stride > window for window, stride, padding in axes)
    return counts_padding or is_lopsided or is_too_wide


def is_wrongly_fused(op: Operator, index: int) -> bool:
    """Whether a pass would merge the operator with the source of that input, and be wrong to."""
    value = op.inputs[index]
    source = value.source
    if op.name in ("transpose", "combine") and source.name in ("reshape", "unsqueeze"):
        # A transpose that has absorbed a change of shape still declares the old rank.
        before = source.inputs[0]
        return before.source.name == "transpose" and len(before.shape) != len(value.shape)
    if op.name == "combine" and source.name == "transpose":
        # So does one that has absorbed the squeeze before it.
        return source.inputs[0].source.name == "squeeze"
    if len(value.users) > 1:
        return False
    match op.name, source.name:
        case "add", name if name in CONVOLUTIONS:
            return index == 0 and is_false_bias(op.inputs[1], source)
        case "batch_norm", "conv2d_transpose":
            # The weights are scaled without regard to their groups.
            return bool(source["groups"] > 1)
        case "add", "matmul" if op.inputs[1 - index].source.is_constant and has_changing_weights(
            source
        ):
            return True
        case "add", "matmul" | "scale" if follows(value, {"matmul"}, {"scale"}):
            # The sum is given the product's shape.
            return has_vector_factor(value) or enlarges(op.inputs[1 - index], value)
        case "add", "reshape":
            # The addend is aligned with the product as it was before the transpose.
            before = source.inputs[0]
            return before.source.name == "transpose" and follows(before, {"matmul"}, {"transpose"})
        case "reshape", "transpose" if source["perm"] == [0, 2, 1, 3, 4]:
            # This is taken for a shuffle of channels, even if it ends in another shape.
            split, shape = source.inputs[0].source, op.outputs[0].shape
            start = split.inputs[0].shape if split.name == "reshape" else []
            return len(start) == len(shape) == 4 and start[1:] != shape[1:]
        case "transpose", "matmul":
            return has_vector_factor(value)
        case "transpose", "squeeze":
            # The merged kernel refuses an axis that is not of size 1, where squeeze ignores it.
            axes = source.inputs[1].numbers or []
            is_idle = len(source.inputs[0].shape) - len(value.shape) != len(axes)
            # It also changes the shape of its input, which something else may need.
            return is_idle or len(source.inputs[0].users) > 1
    return False


def is_false_bias(addend: Value, convolution: Operator) -> bool:
    """Passes take a constant for a bias if it has one axis, or no long axis but the second."""
    shape, result = addend.shape, convolution.outputs[0].shape
    is_taken = len(shape) < 2 or shape == [1, result[1], *[1] * (len(shape) - 2)]
    is_right = len(shape) == len(result) and convolution["data_format"] not in CHANNELS_LAST
    return addend.source.is_constant and is_taken and not is_right


def has_changing_weights(product: Operator) -> bool:
    """A product and a bias become a layer that keeps its matrix from the first run."""
    matrix = product.inputs[1]
    return len(matrix.shape) == 2 and not matrix.source.is_constant


def has_vector_factor(product: Value) -> bool:
    """The merged kernels take both factors for matrices."""
    while product.source.name == "scale":
        product = product.source.inputs[0]
    return any(len(factor.shape) == 1 for factor in product.source.inputs)


def enlarges(other: Value, value: Value) -> bool:
    """Whether broadcasting with `other` can give a larger shape. A dynamic size is -1."""
    sizes = zip(reversed(value.shape), reversed(other.shape), strict=False)
    can_grow = any(own in (1, -1) and size not in (1, own) for own, size in sizes)
    return can_grow or len(other.shape) > len(value.shape)


def shuffled_by(op: Operator) -> Value | None:
    """The input of the shuffle of channels that ends here, which a pass makes one operator."""
    if op.name != "reshape" or op.inputs[0].source["perm"] != [0, 2, 1, 3, 4]:
        return None
    split = op.inputs[0].source.inputs[0].source
    return split.inputs[0] if split.name == "reshape" else None


def layout_origins(program: Program) -> dict[Value, set[Operator]]:
    """Convolutions order their results in memory as they like, and most operators keep that.

    Each value that may have such an order is mapped to the operators that may have chosen it.
    """
    found: dict[Value, set[Operator]] = {}
    for op in program.operators:
        # What enters or leaves a branch or a loop may come from a convolution too.
        if op.name in (*CONVOLUTIONS, "if", "while", "arguments"):
            origins = {op}
        elif shuffled := shuffled_by(op):
            origins = found.get(shuffled, set())
        elif op.name in ("reshape", "flatten", "transpose", *PRODUCTS):
            continue
        else:
            origins = {origin for value in op.inputs for origin in found.get(value, ())}
        found.update({v: origins for v in op.outputs if len(v.shape) > 3 or not v.is_tensor})
    return found


def read_by_product(value: Value) -> Value:
    """What a matrix product reads once it has absorbed a scale, a reshape and a transpose."""
    if value.source.name == "scale":
        return read_by_product(value.source.inputs[0])
    if value.source.name == "transpose" and value.source.inputs[0].source.name == "reshape":
        return value.source.inputs[0].source.inputs[0]
    return value


def lacks_first_spatial_axis(shape: list[int], rank: int) -> bool:
    # A channels-last convolution has such a bias, and adds it correctly.
    if rank == 4 and shape[:-1] == [1, 1, 1]:
        return False
    spatial = shape[2 - rank :]
    return len(spatial) == rank - 2 and spatial[0] == 1 and set(spatial) != {1}


def is_misread(op: Operator, value: Value, origins: dict[Value, set[Operator]]) -> bool:
    if op.name == "prelu" and value is op.inputs[0]:
        # Its general kernel still sees the axes that an earlier operator has removed.
        is_fresh = follows(value, CONVOLUTIONS, ABSORBED_BY_CONVOLUTIONS)
        return len(value.shape) < 4 or (op["mode"] == "all" and not is_fresh)
    if op.name == "add" and len(value.shape) in (4, 5) and origins.get(value):
        # A shortcut for an addend that lacks only the first spatial axis assumes ordinary order.
        return sum(lacks_first_spatial_axis(x.shape, len(value.shape)) for x in op.inputs) == 1
    if op.name in ("slice", "split", "split_with_num"):
        # They cannot cut through the blocks of channels that a grouped convolution may choose.
        return any(
            origin.name in ("conv2d", "conv3d") and origin["groups"] > 1
            for origin in origins.get(value, ())
        )
    # Matrix products read every input as if it had the ordinary order.
    return op.name in PRODUCTS and bool(origins.get(read_by_product(value)))


def inputs_to_copy(program: Program) -> Iterator[tuple[Operator, int]]:
    """A copy stands in the way of a fusion, and has the ordinary order in memory."""
    origins = layout_origins(program)
    for op in program.operators:
        for index, value in enumerate(op.inputs):
            if value.dtype not in FUSABLE_TYPES:
                if value.source.name in FUSED_BY_MANY_PASSES or op.name == "matmul":
                    yield op, index
            elif is_misread(op, value, origins) or is_wrongly_fused(op, index):
                yield op, index
