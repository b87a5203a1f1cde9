"""Makes the float16 version of a subgraph: which nodes take that type, and the casts between.

Products take it wherever their weights fit it. The nodes in KEEP_TYPE follow their inputs, and all
others stay float32. src/engine/subgraph.cc redoes a run that overflows.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .nodes import Array, Constant, Epilogue, Fusing, Node, Part, Weighted, cast, constant, reachable
from .subgraph import Subgraph

HALF, SINGLE = "float16", "float32"
LARGEST = float(np.finfo(HALF).max)
# Below 2^-14 a number loses digits. If an array's largest is under this, its usual ones do.
SMALLEST_PEAK = 2.0**-10
# An epsilon below this would be lost, though a logarithm or a division may depend on it.
SMALLEST_SHIFT = 2.0**-20
# Smaller weights are scaled up to this, since the transforms of the fast methods shrink them further.
COMFORTABLE_PEAK = 2.0**-5
# None of these magnifies the rounding of its input much.
ACTIVATIONS = "none relu clip six_hardswish leaky_relu sigmoid silu gelu gelu_tanh tanh abs".split()
ARITHMETIC = "first add subtract multiply maximum minimum prelu".split()
KEEP_TYPE = """
    Concat Elementwise Expand Gather Pad Pool Reshape Resize Slice Split Transpose
""".split()
# These read either type, and give what they always do.
READ_EITHER = ("ShapeOf", "Sum")
# A table for Gather from this size on is an embedding, and counts as weights.
SMALLEST_TABLE = 1 << 14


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
    bounds = [one for one in (epilogue.a, epilogue.b) if not math.isinf(one)]
    is_safe = all(map(fits, [*bounds, epilogue.scale])) and (
        epilogue.shift == 0 or SMALLEST_SHIFT <= abs(epilogue.shift) <= LARGEST
    )
    return epilogue if is_safe and epilogue.activation in ACTIVATIONS else None


def takes_float16(node: Node, inputs: list[Node]) -> bool:
    """`inputs` are the node's, each in the type that it has been given."""
    if isinstance(node, Part):
        return inputs[0].dtype == HALF
    if node.dtype != SINGLE or node.is_static or node.is_read_by_plan:
        return False
    if isinstance(node, Fusing) and not in_float16(node.epilogue):
        return False
    constants = [one for one in inputs if isinstance(one, Constant) and one.dtype == SINGLE]
    if not all(fits(one.values) for one in constants):
        return False
    if isinstance(node, Weighted):
        return True
    if node.kind == "Matmul":
        # A residual in float32 is usually a mask, whose -1e9 would overflow in every run.
        has_half = any(one.dtype == HALF or one in constants for one in inputs[:2])
        return has_half and all(one.dtype == HALF or one in constants for one in inputs[2:])
    if node.kind == "Gather" and constants:
        return bool(constants[0].values.size >= SMALLEST_TABLE)
    # A square is usually the start of a norm.
    is_square = len(inputs) > 1 and inputs[0] is inputs[1]
    if node.kind == "Elementwise" and (node.fields["op"] not in ARITHMETIC or is_square):
        return False
    types = {one.dtype for one in inputs if one not in constants}
    return node.kind in KEEP_TYPE and types & {HALF, SINGLE} == {HALF}


class Halving:
    """It copies the nodes, because the original subgraph is needed after an overflow."""

    def __init__(self, release: Callable[[], None]) -> None:
        self.release = release
        # Layers that share a constant share its copy, also across subgraphs.
        self.halved_arrays: dict[object, Array] = {}

    def halved_constant(self, values: Array) -> Node:
        axes = sorted(range(values.ndim), key=lambda axis: -values.strides[axis])
        ordered = values.transpose(axes)
        key = ordered.ctypes.data, ordered.shape, ordered.strides
        if key not in self.halved_arrays:
            self.halved_arrays[key] = ordered.astype(HALF)
        return constant(self.halved_arrays[key].transpose(np.argsort(axes)))

    def body(self, old: Subgraph, types: Sequence[str], gives_float32: bool) -> Subgraph:
        sources = [replace(one, dtype=name) for one, name in zip(old.sources, types, strict=True)]
        copies: dict[Node, Node] = dict(zip(old.sources, sources, strict=True))
        casts: dict[tuple[Node, str], Node] = {}
        order: list[Node] = []

        def as_type(x: Node, dtype: str) -> Node:
            if x.dtype == dtype or x.dtype not in (HALF, SINGLE):
                return x
            if (x, dtype) not in casts:
                casts[x, dtype] = self.halved_constant(x.values) if isinstance(x, Constant) else cast(x, dtype)
                order.append(casts[x, dtype])
            return casts[x, dtype]

        for node in old.nodes:
            copies[node] = self.copy(node, [copies[one] for one in node.inputs], as_type)
            order.append(copies[node])
            self.release()
        results = [as_type(copies[one], SINGLE) if gives_float32 else copies[one] for one in old.results]
        needed = set(reachable(results, {}))
        return Subgraph(sources, [node for node in order if node in needed], results)

    def copy(self, node: Node, inputs: list[Node], as_type: Callable[[Node, str], Node]) -> Node:
        if node.kind in READ_EITHER:
            return replace(node, inputs=inputs)
        if node.kind == "Pointwise":
            body = self.body(node.fields["body"], [one.dtype for one in inputs], False)
            fields = node.fields | {"body": body}
            return replace(node, inputs=inputs, fields=fields, dtype=body.results[0].dtype)
        fitting = with_fitting_weights(node) if isinstance(node, Weighted) else node
        if fitting and takes_float16(fitting, inputs):
            new = replace(fitting, inputs=[as_type(one, HALF) for one in inputs], dtype=HALF)
            if isinstance(new, Fusing):
                new.epilogue = in_float16(new.epilogue) or new.epilogue
            return new
        new = replace(node, inputs=[as_type(one, SINGLE) for one in inputs])
        if node.kind == "Scan":
            # Its states are long sums, so only the product within a step is float16.
            body = self.body(node.fields["body"], [SINGLE] * len(inputs), True)
            new.fields = node.fields | {"body": body}
        return new


def halved(subgraphs: Sequence[Subgraph], release: Callable[[], None] = lambda: None) -> list[Subgraph]:
    """`release` is called whenever a node's weights have been read."""
    halving = Halving(release)
    return [
        replace(halving.body(one, [source.dtype for source in one.sources], True), in_float32=one)
        for one in subgraphs
    ]
