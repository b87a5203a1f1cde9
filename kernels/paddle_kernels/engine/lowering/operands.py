"""What is known of each variable, and how a rule asks for an operator's arguments."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...parameter_files import DTYPES
from ..folding import Folder
from ..formats.graph import Variable
from ..nodes import Array, Constant, Input, Node, Size, cast, concat, constant, reshape

# The C++ side allows two more, for its own views.
MOST_AXES = 6
# A tensor that decides a shape has at most this many elements.
MOST_SIZES = 8


class Unsupported(Exception):
    """The operator is left to Paddle, for this reason."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)


@dataclass
class Knowledge:
    """What is known of a model's variables before any run."""

    format: str
    constants: dict[Variable, Array]
    folder: Folder
    lists: dict[Variable, list[Variable]] = field(default_factory=dict)
    # What the engine's operators give, when each is lowered by itself.
    computed: dict[Variable, Node] = field(default_factory=dict)
    # The addresses of large weights with several uses, and how many layouts those would need.
    shared: dict[int, int] = field(default_factory=dict)


class Scope:
    """The variables that one subgraph computes or takes."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.nodes: dict[Variable, Node] = {}
        # The types of all tensors that have been read or made.
        self.types: set[str] = set()

    def node(self, variable: Variable) -> Node:
        require(variable.dtype, "an input is no plain tensor")
        require(not variable.mutable, "an input is changed in place or in a loop")
        self.types.add(variable.dtype)
        if variable in self.knowledge.constants:
            return constant(self.knowledge.constants[variable])
        if variable not in self.nodes:
            self.nodes[variable] = self.input(variable)
        return self.nodes[variable]

    def input(self, variable: Variable) -> Input:
        shape, computed = variable.shape or (), self.knowledge.computed.get(variable)
        require(computed or variable.shape is not None, "an input's number of axes is not known")
        rank = computed.rank if computed else len(shape)
        require(rank <= MOST_AXES, f"an input has over {MOST_AXES} axes")
        # A few integers that come from Paddle can be read when the plan is made.
        is_few = min(shape, default=0) >= 0 and math.prod(shape) <= MOST_SIZES
        is_static = is_few and (
            computed.is_static if computed else variable.dtype.startswith("int")
        )
        return Input("Input", [], rank, {}, variable.dtype, [], is_static, variable=variable)


@dataclass
class Operands:
    """An operator's arguments. Each getter raises Unsupported if it cannot give what is asked."""

    kind: str
    arguments: dict[str, Any]
    # The main one, as the model declares it.
    result: Variable
    scope: Scope

    def has(self, name: str) -> bool:
        return name in self.arguments

    def is_constant(self, name: str) -> bool:
        return self.arguments[name] in self.scope.knowledge.constants

    def any_tensor(self, name: str = "x") -> Node:
        require(isinstance(self.arguments.get(name), Variable), f"it has no {name}")
        return self.scope.node(self.arguments[name])

    def tensor(self, name: str = "x") -> Node:
        node = self.any_tensor(name)
        require(node.dtype == "float32", "an input is not float32")
        return node

    def alike(self, *names: str) -> list[Node]:
        nodes = list(map(self.any_tensor, names))
        require(len({node.dtype for node in nodes}) == 1, "its inputs differ in their type")
        return nodes

    def items(self, name: str) -> list[Any]:
        """The parts of a list, or else the one value."""
        require(self.has(name), f"it has no {name}")
        value = self.arguments[name]
        return value if isinstance(value, list) else self.scope.knowledge.lists.get(value, [value])

    def tensors(self, name: str = "x") -> list[Node]:
        nodes = list(map(self.scope.node, self.items(name)))
        require(len({(node.rank, node.dtype) for node in nodes}) == 1, "its inputs are not alike")
        return nodes

    def value_of(self, value: Any, name: str) -> Any:
        if not isinstance(value, Variable):
            return value
        require(value in self.scope.knowledge.constants, f"its {name} is computed at run time")
        return self.scope.knowledge.constants[value]

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute, or an input that is a constant."""
        require(self.has(name) or default is not None, f"it has no {name}")
        return self.value_of(self.arguments.get(name, default), name)

    def numbers(self, name: str, default: Any = None) -> list[Any]:
        parts = self.items(name) if self.has(name) or default is None else [default]
        return [item for part in parts for item in np.ravel(self.value_of(part, name)).tolist()]

    def number(self, name: str, default: float | None = None) -> Any:
        [number] = self.numbers(name, default)
        return number

    def integers(self, *names: str) -> Node:
        """A row of sizes or bounds, which may depend on the shapes of tensors."""
        parts = []
        for item in (item for name in names for item in self.items(name)):
            part = self.scope.node(item) if isinstance(item, Variable) else constant(item)
            require(part.dtype.startswith("int"), f"its {names[0]} is not made of integers")
            require(part.is_static, f"its {names[0]} depends on the values of a tensor")
            parts.append(cast(part if part.rank == 1 else reshape(part, [Size(-1)]), "int64"))
        if not parts:
            return constant([], "int64")
        return self.scope.knowledge.folder.folded(concat(parts, 0))

    def length_of(self, integers: Node) -> int:
        """How many sizes there are in the shape that is given for the result."""
        if isinstance(integers, Constant):
            return int(integers.values.size)
        require(self.result.shape is not None, "its result's number of axes is not known")
        return len(self.result.shape or ())

    def axes(self, name: str, rank: int, default: Any = None) -> list[int]:
        axes = self.numbers(name, default)
        require(all(-rank <= axis < rank for axis in axes), f"its {name} is out of range")
        axes = [int(axis) % rank for axis in axes]
        require(len(set(axes)) == len(axes), "it names an axis twice")
        return axes

    def axis(self, name: str, rank: int, default: int | None = None) -> int:
        [axis] = self.axes(name, rank, default)
        return axis

    def dtype(self, name: str = "dtype") -> str:
        """JSON names a type, and a .pdmodel numbers it."""
        dtype = self.get(name, 5)
        dtype = DTYPES[dtype][0] if dtype in DTYPES else dtype
        require(hasattr(np, str(dtype)), "numpy does not have its type")
        return str(dtype)

    def weights(self, name: str) -> Array:
        values = self.get(name)
        require(values.dtype == "float32" and values.size, f"its {name} is not float32, or empty")
        return values

    def finite_weights(self, name: str) -> Array:
        """Skipping the padding, and the fast methods, are right only for these."""
        values = self.weights(name)
        require(np.isfinite([values.min(), values.max()]).all(), "its weights are not all finite")
        return values

    def layouts_of(self, weights: Array) -> int:
        """0 for weights with one use. Otherwise, in how many ways they would have to be packed."""
        return self.scope.knowledge.shared.get(weights.ctypes.data, 0)

    def channels_last(self, last: str = "NHWC", first: str = "NCHW") -> bool:
        layout = self.get("data_format", first)
        require(layout in (first, last, "AnyLayout"), f"its layout is {layout}")
        return bool(layout == last)
