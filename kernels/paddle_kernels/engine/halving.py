"""Makes the float16 version of a subgraph, with casts wherever precision.py changes the type.

The nodes are copied, because src/engine/subgraph.cc runs the originals after an overflow.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from . import precision
from .nodes import (
    Array,
    Constant,
    Epilogue,
    Fusing,
    Node,
    Part,
    Weighted,
    cast,
    constant,
    elementwise,
    reachable,
)
from .precision import HALF, SINGLE
from .subgraph import Subgraph

# These read either type, and give what they always do.
READ_EITHER = ("ShapeOf", "Sum")


@dataclass
class Model:
    """What the subgraphs of one model have in common."""

    # It is called whenever a node's weights have been read.
    release: Callable[[], None]
    delicate: set[Node] = field(default_factory=set)
    halved_arrays: dict[object, Array] = field(default_factory=dict)

    def halved_constant(self, values: Array) -> Node:
        """Views of one array, such as a tied embedding and its transpose, share one copy."""
        axes = sorted(range(values.ndim), key=lambda axis: -values.strides[axis])
        ordered = values.transpose(axes)
        key = ordered.ctypes.data, ordered.shape, ordered.strides
        if key not in self.halved_arrays:
            self.halved_arrays[key] = ordered.astype(HALF)
        return constant(self.halved_arrays[key].transpose(np.argsort(axes)))


class Halving:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.nodes: list[Node] = []
        self.casts: dict[tuple[Node, str], Node] = {}

    def subgraph(self, old: Subgraph, types: Sequence[str], gives_float32: bool) -> Subgraph:
        sources = [replace(one, dtype=name) for one, name in zip(old.sources, types, strict=True)]
        copies: dict[Node, Node] = dict(zip(old.sources, sources, strict=True))
        for node in old.nodes:
            copies[node] = self.copy(node, [copies[one] for one in node.inputs])
            self.nodes.append(copies[node])
            self.model.release()
        results = [copies[one] for one in old.results]
        results = self.as_type(results, SINGLE) if gives_float32 else results
        needed = set(reachable(results, {}))
        return Subgraph(sources, [node for node in self.nodes if node in needed], results)

    def as_type(self, nodes: list[Node], dtype: str) -> list[Node]:
        for x in nodes:
            if x.dtype in {HALF, SINGLE} - {dtype} and (x, dtype) not in self.casts:
                new = self.model.halved_constant(x.values) if isinstance(x, Constant) else None
                self.casts[x, dtype] = new or cast(x, dtype)
                self.nodes.append(self.casts[x, dtype])
        return [self.casts.get((x, dtype), x) for x in nodes]

    def in_float16(self, node: Node, inputs: list[Node]) -> Node | None:
        fitting = precision.with_fitting_weights(node) if isinstance(node, Weighted) else node
        if not (fitting and precision.takes_float16(fitting, inputs)):
            return None
        new = replace(fitting, inputs=self.as_type(inputs, HALF), dtype=HALF)
        if isinstance(new, Fusing):
            new.epilogue = precision.in_float16(new.epilogue) or new.epilogue
        return new

    def product(self, node: Fusing, inputs: list[Node]) -> Node | None:
        """An epilogue that needs float32 becomes a node of its own."""
        stays = node not in self.model.delicate and precision.in_float16(node.epilogue)
        if stays or node.epilogue == Epilogue():
            return self.in_float16(node, inputs)
        if not (sums := self.in_float16(replace(node, epilogue=Epilogue()), inputs)):
            return None
        self.nodes.append(sums)
        return elementwise("first", *self.as_type([sums], SINGLE), epilogue=node.epilogue)

    def copy(self, node: Node, inputs: list[Node]) -> Node:
        if node.kind in READ_EITHER:
            return replace(node, inputs=inputs)
        if isinstance(node, Part):
            return replace(node, inputs=inputs, dtype=inputs[0].dtype)
        if body := node.fields.get("body"):
            # A Scan's states are long sums, so only the product within its step is float16.
            is_scan = node.kind == "Scan"
            inputs = self.as_type(inputs, SINGLE) if is_scan else inputs
            body = Halving(self.model).subgraph(body, [one.dtype for one in inputs], is_scan)
            fields = node.fields | {"body": body}
            return replace(node, inputs=inputs, fields=fields, dtype=body.results[0].dtype)
        if isinstance(node, Fusing) and precision.is_product(node):
            new = self.product(node, inputs)
        else:
            new = None if node in self.model.delicate else self.in_float16(node, inputs)
        return new or replace(node, inputs=self.as_type(inputs, SINGLE))


def halved(
    subgraphs: Sequence[Subgraph], release: Callable[[], None] = lambda: None
) -> list[Subgraph]:
    model, results = Model(release), []
    for old in subgraphs:
        precision.add_delicate(old, True, model.delicate)
        new = Halving(model).subgraph(old, [source.dtype for source in old.sources], True)
        results.append(replace(new, in_float32=old))
    return results
