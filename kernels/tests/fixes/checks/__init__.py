"""One function for each row of the table of fixes. run_checks.py runs them."""

from unittest import TestCase

import paddle

raises = TestCase().assertRaisesRegex


def as_graph(function):
    """The function of one tensor, as a static graph."""

    def call(x):
        return function(x)

    return paddle.jit.to_static(call, full_graph=True)
