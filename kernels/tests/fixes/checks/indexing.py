import numpy as np
import paddle
from numpy.testing import assert_array_equal

from checks import as_graph, raises

VALUES = np.arange(6 * 7 * 8, dtype="float32").reshape(6, 7, 8)
VIEWS = (
    lambda x: x[:, 4, 3],
    lambda x: x,
    lambda x: x[1:],
    lambda x: x[1:, 2],
    lambda x: x[::2, ::2],
    lambda x: x[:, 1:5, 2:7],
    lambda x: x[::-1, :, ::-2],
    lambda x: x.transpose([2, 0, 1]),
)


def every_other(*shape):
    return np.arange(np.prod(shape)).reshape(shape) % 2 == 0


def cases():
    at = np.s_
    for view in VIEWS:
        shape = view(VALUES).shape
        rows = every_other(shape[0])
        indices = [[0, 2], [-1, 0], range(2), np.array([[0], [2]], "int32"), rows, True]
        indices += [every_other(*shape), at[None, [0, 2]], at[[0, 2], None], at[rows, None]]
        if len(shape) > 1:
            indices += [at[:, [0, 2]], at[[0, 2], [1, 2]], at[1::2, [0, 2]], at[[0, 2], 1:3]]
            indices += [at[1, [0, 2]], at[::-1, [0, 2]], at[[0, 2], ::-2], at[..., [1]]]
            indices += [at[rows, 1:3], at[1:3, every_other(shape[1])], at[:, None, [0, 2]]]
        if len(shape) > 2:
            indices += [at[[0, 2], :, [1, 2]], at[[0, 2], None, [1, 2]]]
            indices += [at[1:, every_other(*shape[1:])], at[every_other(*shape[:2]), ::-1]]
        yield from ((view, index) for index in indices)


def reading_by_lists():
    for view, index in cases():
        where = f"{view(VALUES).shape} at {index}"
        x = paddle.to_tensor(VALUES, stop_gradient=False)
        picked, expected = view(x)[index], view(VALUES)[index]
        assert_array_equal(picked.numpy(), expected, where, strict=True)
        picked.sum().backward()
        counts = np.bincount(expected.astype(int).ravel(), minlength=VALUES.size)
        assert_array_equal(x.grad.numpy().ravel(), counts, where)


def writing_by_lists():
    for view, index in cases():
        where = f"{view(VALUES).shape} at {index}"
        new = -view(VALUES)[index]
        for value in (-9.0, new, new[(0,) * (new.ndim - 1)]):
            expected, x = VALUES.copy(), paddle.to_tensor(VALUES)
            view(expected)[index] = value
            view(x)[index] = value if np.isscalar(value) else paddle.to_tensor(value)
            assert_array_equal(x.numpy(), expected, where)

        x, value = (paddle.to_tensor(array, stop_gradient=False) for array in (VALUES, new))
        target = view(x * 1)
        target[index] = value
        (target * paddle.to_tensor(view(VALUES).copy())).sum().backward()
        expected = np.zeros_like(VALUES)
        view(expected)[...] = view(VALUES)
        view(expected)[index] = 0
        assert_array_equal(x.grad.numpy(), expected, where)
        assert_array_equal(value.grad.numpy(), -new, where)


def indexing_in_graphs():
    def assign(x):
        x[:, None, [0]] = 9.0
        return x

    assert as_graph(assign)(paddle.zeros([2, 2])).tolist() == [[9, 0], [9, 0]]

    paddle.enable_static()
    at, mask = np.s_, every_other(7, 8)
    indices = [at[None, [0, 2]], at[:, None, [0, 2]], at[[0, 2], None, [1, 2]], at[1:, mask]]
    indices += [at[every_other(6, 7), ::-1], at[::-2, [0, 2]], at[..., mask.tolist()]]
    outputs, expected = [], []
    x = paddle.static.data("x", VALUES.shape, "float32")
    for index in indices:
        changed = VALUES.copy()
        changed[index] *= -1
        outputs += [x[index], paddle.static.setitem(x * 1, index, -x[index])]
        expected += [VALUES[index], changed]
    square = VALUES[0, :2, :2].copy()
    square[:, [0, 1]] = [-1, -2]
    outputs.append(paddle.static.setitem(x[0, :2, :2], at[:, [0, 1]], np.float32([-1, -2])))
    expected.append(square)
    outputs.append(x[1:, x[0] % 2 == 0])
    expected.append(VALUES[1:, mask])
    results = paddle.static.Executor().run(feed={"x": VALUES}, fetch_list=outputs)
    for result, wanted in zip(results, expected, strict=True):
        assert_array_equal(result, wanted, strict=True)


def assigned_values():
    for dtype, large in (("int32", 2**30 + 1), ("int64", 2**60 + 1)):
        for index in (1, [1], slice(1, 2), np.array([False, True])):
            x = paddle.zeros([2], dtype)
            x[index] = large
            assert x.tolist() == [0, large]
    x = paddle.ones([2], "float16")
    x[0] = x[[1]] = 3e-24
    assert x.tolist() == [0, 0]
    x = paddle.arange(5)
    x[[1, 2, 3]] = x[:3]
    assert x.tolist() == [0, 0, 1, 2, 4]


def indices_out_of_range():
    x = paddle.to_tensor(VALUES)[2:4]
    for index in ([2], [-3], np.s_[:, [0, 7]], np.s_[[0], [70]], np.s_[[0, 1], :, [8]]):
        with raises(IndexError, "out of range"):
            x[index]
        for value in (1.0, paddle.ones([1])):
            with raises(IndexError, "out of range"):
                x[index] = value
    rows, one = paddle.to_tensor([True, False]), paddle.ones([])
    for dtype in ("int32", "int64"):
        with raises(IndexError, "out of range"):
            x.index_put((rows, paddle.to_tensor([7], dtype)), one)
        assert x.index_put((rows, paddle.to_tensor([-7], dtype)), one)[0, 0, 0] == 1
    assert_array_equal(x[[-2, 1], :, [7, -8]].numpy(), VALUES[2:4][[-2, 1], :, [7, -8]])
