"""Every fault of Paddle's that this package cures. PADDLE_FIXES=0 leaves them all as they are."""

from . import scalars
from .fix import Fix

FIXES = (
    Fix(
        "truth_of_a_tensor",
        "bool() of a negative number or of NaN is false.",
        "paddle.base",
        scalars.fix_truth,
    ),
)
