"""Start Paddle's helper processes on Python 3.14 as they start on older Pythons."""

import multiprocessing
from multiprocessing.context import BaseContext


def context() -> BaseContext:
    """Fork, unless the program has chosen a start method other than Python's default.

    Python does not record whether its default was chosen or merely used by some library, so on
    3.14 a choice of forkserver gives fork as well.
    """
    default = multiprocessing.get_all_start_methods()[0]
    method = multiprocessing.get_start_method(allow_none=True)
    return multiprocessing.get_context("fork" if method in (None, default) else method)
