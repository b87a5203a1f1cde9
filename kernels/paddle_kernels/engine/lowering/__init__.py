"""What each of Paddle's operators means to the engine. One that has no rule is left to Paddle."""

# Importing a module declares its rules.
from . import (  # noqa: F401
    activations,
    arithmetic,
    constants,
    indexing,
    norms,
    products,
    rearranging,
    recurrent,
    reductions,
    volumes,
    windows,
)
from .declarations import RULES, lower
from .operands import Knowledge, Scope, Unsupported

__all__ = ["RULES", "Knowledge", "Scope", "Unsupported", "lower"]
