"""LSTM, GRU and the plain RNN. Each is one product over the whole sequence, and then a Scan."""

from collections.abc import Callable

from ..nodes import (
    Array,
    Input,
    Node,
    activate,
    concat,
    constant,
    elementwise,
    parts_of,
    reachable,
    sliced,
    split,
    squeeze,
)
from ..subgraph import fused
from .declarations import lowers
from .operands import Operands, require
from .products import linear

ATTRIBUTES = "dropout_prob is_bidirec input_size hidden_size num_layers mode seed is_test"
# It takes the products of the input and of the hidden state, and the states. It gives the new ones.
Cell = Callable[[Node, Node, list[Node]], list[Node]]


def lstm(from_input: Node, from_hidden: Node, states: list[Node]) -> list[Node]:
    gates = split(elementwise("add", from_hidden, from_input), 1, [-1] * 4)
    admit, keep, fresh, emit = map(activate, gates, ("sigmoid", "sigmoid", "tanh", "sigmoid"))
    cell = elementwise("multiply", admit, fresh, elementwise("multiply", keep, states[1]))
    return [elementwise("multiply", activate(cell, "tanh"), emit), cell]


def gru(from_input: Node, from_hidden: Node, states: list[Node]) -> list[Node]:
    inputs, hiddens = split(from_input, 1, [-1] * 3), split(from_hidden, 1, [-1] * 3)
    reset, update = (activate(elementwise("add", inputs[i], hiddens[i]), "sigmoid") for i in (0, 1))
    fresh = activate(elementwise("multiply", reset, hiddens[2], inputs[2]), "tanh")
    renewed = elementwise("multiply", activate(update, scale=-1, shift=1), fresh)
    return [elementwise("multiply", update, states[0], renewed)]


def plain_cell(activation: str) -> Cell:
    return lambda from_input, from_hidden, _: [
        activate(elementwise("add", from_hidden, from_input), activation)
    ]


CELLS = {"LSTM": lstm, "GRU": gru, "RNN_TANH": plain_cell("tanh"), "RNN_RELU": plain_cell("relu")}


def scan(
    op: Operands, x: Node, initial: list[Node], weights: list[Array], backwards: bool
) -> list[Node]:
    """`weights` are the input's and the hidden state's, and then their biases."""

    def project(source: Node, index: int) -> Node:
        return elementwise(
            "add", linear(op, source, weights[index].T), constant(weights[index + 2])
        )

    step, *states = sources = [
        Input("Input", [], 2, {}, "float32") for _ in range(len(initial) + 1)
    ]
    results = CELLS[op.get("mode")](step, project(states[0], 1), [*states])
    body = fused(reachable(results, {}), results)
    body.sources = sources
    node = Node("Scan", [project(x, 0), *initial], 3, {"body": body, "backwards": backwards})
    return parts_of(node, [3] * (1 + len(initial)))


@lowers(
    json="rnn rnn_(x pre_state[] weight_list[] !sequence_length dropout_state_in;"
    f" {ATTRIBUTES}) -> 0 2",
    pdmodel="rnn(Input:x PreState[]:pre_state WeightList[]:weight_list !SequenceLength;"
    f" {ATTRIBUTES}) -> Out State",
)
def rnn(op: Operands) -> tuple[Node, list[Node]]:
    x, states = op.tensor(), op.tensors("pre_state")
    layers, directions = op.number("num_layers", 1), 1 + op.get("is_bidirec", False)
    weights = [op.value_of(one, "weights") for one in op.items("weight_list")]
    drops_nothing = op.get("is_test", False) or layers == 1 or not op.number("dropout_prob", 0)
    require(drops_nothing, "it is in training mode")
    require(
        op.get("mode") in CELLS and len(states) == 1 + (op.get("mode") == "LSTM"),
        "its mode is unusual",
    )
    cells = layers * directions
    is_sound = len(weights) == 4 * cells and x.rank == states[0].rank == 3
    require(
        is_sound and {one.dtype.name for one in weights} == {states[0].dtype} == {"float32"},
        "its tensors are unusual",
    )
    finals = []
    for first in range(0, cells, directions):
        outputs = []
        for cell in range(first, first + directions):
            # All matrices come first, and then all biases.
            own = [weights[start + 2 * cell + i] for start in (0, 2 * cells) for i in (0, 1)]
            initial = [squeeze(sliced(state, [0], [cell], [cell + 1]), [0]) for state in states]
            output, *final = scan(op, x, initial, own, backwards=cell > first)
            outputs.append(output)
            finals.append(final)
        x = concat(outputs, 2)
    return x, [concat(parts, 0) for parts in zip(*finals, strict=True)]
