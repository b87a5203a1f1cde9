import paddle


def truth_of_a_tensor():
    for dtype in ("float16", "bfloat16", "float32", "float64", "complex64"):
        for value in (-1.0, float("nan"), -0.0, 0.0, 2.0):
            assert bool(paddle.to_tensor([value]).astype(dtype)) is bool(value), (dtype, value)
