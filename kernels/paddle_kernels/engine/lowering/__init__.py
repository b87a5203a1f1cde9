"""What each of Paddle's operators means to the engine. One that has no rule is left to Paddle."""

from . import activations, arithmetic, norms, products, rearranging, windows
from .folding import FOLDS
from .scope import RULES, Operands, Scope, Unsupported

__all__ = [
    "FOLDS",
    "RULES",
    "Operands",
    "Scope",
    "Unsupported",
    "activations",
    "arithmetic",
    "norms",
    "products",
    "rearranging",
    "windows",
]
