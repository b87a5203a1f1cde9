"""The checks need no pytest, so that they run in any environment."""

from unittest import TestCase

import paddle

raises = TestCase().assertRaisesRegex


def as_graph(function):
    """The function of one tensor, as a static graph."""

    def call(x):
        return function(x)

    return paddle.jit.to_static(call, full_graph=True)
