"""Says which nodes may compute in float16.

A product may wherever its weights fit that type. The nodes in KEEP_TYPE follow their inputs, unless
something after them would magnify the rounding. All others stay float32.
"""

import math
from dataclasses import replace

import numpy as np

from .nodes import Array, Constant, Epilogue, Fusing, Node, Weighted
from .subgraph import Subgraph

HALF, SINGLE = "float16", "float32"
LARGEST = float(np.finfo(HALF).max)
# Below 2^-14 a number loses digits. If an array's largest is under this, its usual ones do.
SMALLEST_PEAK = 2.0**-10
# Weights are scaled up to this where they can be, since the fast methods shrink them further.
COMFORTABLE_PEAK = 2.0**-5
# A smaller constant would vanish from a sum, and a larger one would swallow the other term.
SMALLEST_OFFSET, LARGEST_OFFSET = 2.0**-20, 16
# A table for Gather from this size on is an embedding, and counts as weights.
SMALLEST_TABLE = 1 << 14

# None of these magnifies the rounding of its input much.
ACTIVATIONS = {
    *("none", "relu", "clip", "leaky_relu", "abs"),
    *("six_hardswish", "sigmoid", "silu", "gelu", "gelu_tanh", "tanh"),
}
KEEP_TYPE = {
    *("Elementwise", "Pool", "Resize"),
    *("Concat", "Expand", "Gather", "Pad", "Part", "Reshape", "Slice", "Split", "Transpose"),
}
# A small change of their input can change their result altogether.
DISCONTINUOUS = {"Cast", "Compare", "Reduce"}


def peaks(values: Array, axes: tuple[int, ...] | None = None) -> Array:
    """Unlike abs, this makes no copy of a large array."""
    return np.maximum(values.max(axes, initial=0), -values.min(axes, initial=0))


def fits(values: Array) -> bool:
    peak = peaks(np.asarray(values))
    return bool(peak == 0 or SMALLEST_PEAK <= peak <= LARGEST)


def peaks_by_channel(node: Weighted) -> Array:
    if node.kind == "Linear":
        return peaks(node.weights, (0,))
    if node.kind == "TransposedConvolution":
        planes = peaks(node.weights, (2, 3))
        return planes.reshape(node.fields["groups"], -1, planes.shape[1]).max(1).ravel()
    return peaks(node.weights, (1, 2, 3))


def with_fitting_weights(node: Weighted) -> Weighted | None:
    """None unless they fit float16. The epilogue takes back what small ones are scaled up by."""
    # A few channels may well have large biases, as their sums are large too.
    if node.bias is not None and np.median(abs(node.bias)) > LARGEST_OFFSET:
        return None
    scale = np.ones(node.channels) if node.scale is None else node.scale
    peak, epilogue = peaks(peaks_by_channel(node) * scale), node.epilogue
    is_linear = epilogue.activation in ("none", "relu", "leaky_relu") and len(node.inputs) == 1
    if 0 < peak < COMFORTABLE_PEAK and is_linear and not node.is_shared:
        gain = 2.0 ** math.ceil(math.log2(COMFORTABLE_PEAK / peak))
        bias, peak = None if node.bias is None else node.bias * gain, peak * gain
        epilogue = epilogue._replace(scale=epilogue.scale / gain)
        node = replace(node, scale=scale * gain, bias=bias, epilogue=epilogue)
    return node if fits(peak) and (node.bias is None or peaks(node.bias) <= LARGEST) else None


def in_float16(epilogue: Epilogue) -> Epilogue | None:
    if epilogue.activation == "clip":
        # A clip with one bound has the largest float32 as its other.
        low = -math.inf if epilogue.a < -LARGEST else epilogue.a
        epilogue = epilogue._replace(a=low, b=math.inf if epilogue.b > LARGEST else epilogue.b)
    factors = [one for one in (epilogue.a, epilogue.b) if not math.isinf(one)] + [epilogue.scale]
    is_moderate = epilogue.shift == 0 or SMALLEST_OFFSET <= abs(epilogue.shift) <= LARGEST_OFFSET
    is_safe = epilogue.activation in ACTIVATIONS and is_moderate and all(map(fits, factors))
    return epilogue if is_safe else None


def magnifies(node: Node) -> bool:
    if isinstance(node, Fusing) and node.epilogue.activation not in ACTIVATIONS:
        return True
    if node.fields.get("op") == "divide":
        divisor = node.inputs[1]
        return not (isinstance(divisor, Constant) and fits(abs(divisor.values).min(initial=1)))
    return node.kind in DISCONTINUOUS


def add_delicate(subgraph: Subgraph, has_delicate_results: bool, delicate: set[Node]) -> None:
    """Add the nodes whose every digit may count, as in log(1 - p), back to the last products."""
    delicate.update(subgraph.results if has_delicate_results else ())
    for node in reversed(subgraph.nodes):
        if body := node.fields.get("body"):
            add_delicate(body, node in delicate or node.kind == "Scan", delicate)
            pairs = zip(node.inputs, body.sources, strict=True)
            delicate.update(outer for outer, inner in pairs if inner in delicate)
        elif not is_product(node) and (
            magnifies(node) or (node in delicate and node.kind in KEEP_TYPE)
        ):
            delicate.update([node, *node.inputs])


def is_product(node: Node) -> bool:
    return isinstance(node, Weighted) or node.kind == "Matmul"


def addends(node: Node, inputs: list[Node]) -> list[Node]:
    if node.fields.get("op") in ("add", "subtract"):
        return inputs
    return inputs[node.residual_index :] if isinstance(node, Fusing) and node.residual_index else []


def takes_float16(node: Node, inputs: list[Node]) -> bool:
    """`inputs` are the node's, each in the type that it has been given."""
    if node.dtype != SINGLE or node.is_static or node.is_read_by_plan:
        return False
    if isinstance(node, Fusing) and not in_float16(node.epilogue):
        return False
    constants = [one for one in inputs if isinstance(one, Constant) and one.dtype == SINGLE]
    offsets = [one.values for one in constants if one in addends(node, inputs)]
    if any(peaks(one) > LARGEST_OFFSET for one in offsets):
        return False
    if not all(fits(one.values) for one in constants):
        return False
    if isinstance(node, Weighted):
        return True
    if node.kind == "Matmul":
        # A residual in float32 is usually a mask, whose -1e9 would overflow in every run.
        are_half = [one.dtype == HALF or one in constants for one in inputs]
        return any(are_half[:2]) and all(are_half[2:])
    if node.kind == "Gather" and constants:
        return bool(constants[0].values.size >= SMALLEST_TABLE)
    # A square is usually the start of a norm.
    is_square = node.fields.get("op") == "multiply" and inputs[0] is inputs[1]
    types = {one.dtype for one in inputs if one not in constants}
    return node.kind in KEEP_TYPE and not is_square and types & {HALF, SINGLE} == {HALF}
