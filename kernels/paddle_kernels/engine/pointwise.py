"""Groups neighbouring nodes that work pixel by pixel, for src/engine/nodes/pointwise.h."""

from collections import defaultdict

from .nodes import Constant, Input, Node, Weighted, transpose
from .subgraph import Subgraph

MOST_INPUTS = 16


def is_pointwise(node: Node) -> bool:
    if node.dtype != "float32" or node.rank != 4 or node.is_static:
        return False
    for one in node.inputs:
        is_flat = isinstance(one, Constant) and set(
            one.values.shape[-2:] + one.values.shape[:-3]
        ) <= {1}
        if not (is_flat and node.kind == "Elementwise") and (
            isinstance(one, Constant) or one.rank != 4
        ):
            return False
    if node.kind == "DenseConvolution":
        windows = node.fields["height"], node.fields["width"]
        return all(
            (one.kernel, one.stride, one.before, one.after) == (1, 1, 0, 0) for one in windows
        )
    return node.kind == "Elementwise" or (node.kind == "Concat" and node.fields["axis"] == 1)


def groups_in(subgraph: Subgraph) -> dict[Node, list[Node]]:
    """Each group by its last node, which alone is read from outside it."""
    pooled, readers = set[Node](), defaultdict[Node, list[Node]](list)
    for node in subgraph.nodes:
        # What follows a global pooling has one pixel, and would be computed again for each block.
        images = [one for one in node.inputs if not isinstance(one, Constant)]
        if node.kind == "Sum" or (images and pooled.issuperset(images) and is_pointwise(node)):
            pooled.add(node)
        for one in node.inputs:
            readers[one].append(node)
    results, last_of = set(subgraph.results), dict[Node, Node]()
    groups = defaultdict[Node, list[Node]](list)
    for node in reversed(subgraph.nodes):
        if node not in pooled and is_pointwise(node):
            lasts = {last_of.get(reader) for reader in readers[node]}
            joined = lasts.pop() if len(lasts) == 1 and node not in results else None
            last_of[node] = joined or node
            groups[last_of[node]].append(node)
    return {last: members[::-1] for last, members in groups.items() if members[1:]}


def as_one_node(members: list[Node]) -> Node | None:
    inside, widths = set(members), [one.channels for one in members if isinstance(one, Weighted)]
    outside = list(
        dict.fromkeys(one for node in members for one in node.inputs if one not in inside)
    )
    constants = [one for one in outside if isinstance(one, Constant)]
    images = [one for one in outside if not isinstance(one, Constant)]
    if not widths or len(images) > MOST_INPUTS:
        return None
    widths += [one.fields["in_channels"] for one in members if isinstance(one, Weighted)]
    sources = [Input("Input", [], 4, {}, "float32") for _ in images]
    views = {
        one: transpose(source, [0, 3, 1, 2]) for one, source in zip(images, sources, strict=True)
    }
    for node in members:
        node.inputs = [views.get(one, one) for one in node.inputs]
    result = transpose(members[-1], [0, 2, 3, 1])
    body = Subgraph(sources, [*constants, *views.values(), *members, result], [result])
    node = Node("Pointwise", images, 4, {"body": body, "most_channels": max(widths)})
    node.origins = ["a run of pointwise layers"]
    return node


def group_pointwise(subgraph: Subgraph) -> None:
    replaced, grouped = dict[Node, Node](), set[Node]()
    for last, members in groups_in(subgraph).items():
        if node := as_one_node(members):
            replaced[last] = node
            grouped.update(members[:-1])
    subgraph.nodes = [replaced.get(one, one) for one in subgraph.nodes if one not in grouped]
    subgraph.results = [replaced.get(one, one) for one in subgraph.results]
    for node in subgraph.nodes:
        node.inputs = [replaced.get(one, one) for one in node.inputs]
