"""What is known of each variable, and how a rule asks for an operator's arguments."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..formats.graph import Operator, Variable
from ..nodes import Array, Input, Node, constant
from ..sizes import Measure, Size

# The C++ side allows two more, for its own views.
MOST_AXES = 6


class Unsupported(Exception):
    """The operator is left to Paddle, for this reason."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)


class Scope:
    def __init__(self, known: dict[Variable, Any]) -> None:
        # Arrays, whose elements may be Sizes, and lists of variables.
        self.known = known
        # The variables that the present stretch computes or takes.
        self.nodes: dict[Variable, Node] = {}

    def node(self, variable: Variable) -> Node:
        require(variable.dtype == "float32", "an input is not float32")
        require(not variable.mutable, "an input is changed in place or in a loop")
        if variable in self.known:
            require(self.known[variable].dtype == "float32", "an input is a size")
            return constant(self.known[variable])
        if variable not in self.nodes:
            require(variable.shape is not None, "an input's number of axes is not known")
            rank = len(variable.shape or ())
            require(rank <= MOST_AXES, f"an input has over {MOST_AXES} axes")
            self.nodes[variable] = Input("Input", [], rank, variable=variable)
        return self.nodes[variable]


class Operands:
    """An operator's arguments. Each getter raises Unsupported if it cannot give what is asked."""

    def __init__(self, op: Operator, scope: Scope) -> None:
        self.op, self.scope = op, scope

    def has(self, name: str) -> bool:
        return self.op.arguments.get(name) is not None

    def is_known(self, name: str) -> bool:
        return self.op.arguments[name] in self.scope.known

    def tensor(self, name: str = "x") -> Node:
        return self.scope.node(self.op.arguments[name])

    def tensors(self) -> list[Node]:
        return list(map(self.scope.node, self.items("x")))

    def items(self, name: str) -> list[Any]:
        value = self.op.arguments[name]
        items = value if isinstance(value, list) else self.scope.known.get(value)
        require(isinstance(items, list), f"its {name} is a list that is made at run time")
        return list(items or [])

    def resolve(self, value: Any, name: str) -> Any:
        if isinstance(value, Variable):
            require(value in self.scope.known, f"its {name} is computed at run time")
            value = self.scope.known[value]
        return [self.resolve(item, name) for item in value] if isinstance(value, list) else value

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute, or an input that is known before the run."""
        if self.has(name):
            return self.resolve(self.op.arguments[name], name)
        require(default is not None, f"it has no {name}")
        return default

    def flat(self, name: str, default: Any = None) -> list[Any]:
        value = self.get(name, default)
        parts: list[Any] = value if isinstance(value, list) else [value]
        return [item for part in parts for item in np.ravel(part).tolist()]

    def numbers(self, name: str, default: Any = None) -> list[Any]:
        numbers = self.flat(name, default)
        require(not any(isinstance(n, Size) for n in numbers), f"its {name} depends on a shape")
        return numbers

    def number(self, name: str, default: float | None = None) -> Any:
        [number] = self.numbers(name, default)
        return number

    def sizes(self, name: str) -> list[Measure]:
        sizes = [size if isinstance(size, Size) else Size(int(size)) for size in self.flat(name)]
        return [
            Measure(size.factor, tuple((self.scope.node(one), axis) for one, axis in size.axes))
            for size in sizes
        ]

    def axes(self, name: str, rank: int, default: Any = None) -> list[int]:
        axes = self.numbers(name, default)
        require(all(-rank <= axis < rank for axis in axes), f"its {name} is out of range")
        return [int(axis) % rank for axis in axes]

    def axis(self, name: str, rank: int, default: int | None = None) -> int:
        [axis] = self.axes(name, rank, default)
        return axis

    def weights(self, name: str) -> Array:
        """Skipping padding and regrouping products is right only for finite weights."""
        values = self.get(name)
        require(values.dtype == "float32" and values.size, f"its {name} is not float32, or empty")
        require(np.isfinite(values).all(), "its weights are not all finite")
        return values

    @property
    def channels_last(self) -> bool:
        layout = self.get("data_format", "NCHW")
        require(layout in ("NCHW", "NHWC", "AnyLayout"), f"its layout is {layout}")
        return bool(layout == "NHWC")


Rule = Callable[[Operands], Node | list[Node]]
RULES: dict[str, Rule] = {}


def lowers(*kinds: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return register
