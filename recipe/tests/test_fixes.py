"""The package holds its fixes. kernels/tests/fixes/ checks each of them in full.

The official wheel fails each of these tests, except those named `test_still_`.
"""

import numpy as np
import paddle
import pytest
from paddle.nn import functional
from paddle.quantization.imperative.utils import fp_numpy_to_naive


def test_paddle_converts_its_own_one_element_arrays():
    assert fp_numpy_to_naive(np.array([0.5])) == 0.5
    mesh = paddle.distributed.ProcessMesh([[0, 1], [2, 3]], dim_names=["x", "y"])
    assert mesh.get_rank_by_dim_and_process_id("x", 2) == 1
    resized = functional.interpolate(paddle.ones([1, 1, 6, 6]), scale_factor=np.array([2.0]))
    assert resized.shape == [1, 1, 12, 12]


def test_the_fixes_in_python_are_on():
    table = paddle.zeros([200, 6])
    table[:, 4][[1, 3]] = -1.0
    assert table.nonzero().tolist() == [[1, 4], [3, 4]]
    assert table[1, 4]


def test_the_corrected_kernels_are_on():
    assert functional.log_softmax(paddle.to_tensor([0.0, -200.0])).tolist() == [0, -200]
    with pytest.raises(ValueError, match="NaN or infinity"):
        paddle.linalg.svd(paddle.full([2, 2], np.nan))
    with pytest.raises(IndexError, match="out of range"):
        paddle.ones([2])[[2]]


def test_an_array_of_one_element_serves_as_a_number():
    assert functional.leaky_relu(paddle.to_tensor([-2.0]), np.array([0.5])).tolist() == [-1]


def test_still_refuses_several_elements():
    with pytest.raises(AssertionError, match="only one element"):
        float(paddle.ones([2]))
