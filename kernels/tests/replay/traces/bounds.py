"""How exact each loop must be, on every CPU."""

# The most ULP from the exact result. Paddle is no reference here, because its results depend on the
# CPU that runs it.
BOUNDS: dict[str, float] = {
    **dict.fromkeys(("relu", "relu6", "transpose", "resize_nearest"), 0),
    **dict.fromkeys(("add", "subtract", "multiply", "divide", "scale", "leaky_relu"), 0.5),
    **dict.fromkeys(("exp", "log", "pow", "cube", "tensor_pow"), 1),
    **dict.fromkeys(("sigmoid", "tanh"), 3),
    **dict.fromkeys(("sin", "cos"), 3.5),
    **dict.fromkeys(("hardsigmoid", "hardswish", "silu", "gelu", "gelu_tanh"), 4),
    **dict.fromkeys(("conv2d", "depthwise_conv2d", "conv2d_transpose", "pool"), 8),
    **dict.fromkeys(("batch_norm", "layer_norm", "resize_bilinear", "softmax"), 8),
    # Its transforms magnify the rounding of the products.
    "winograd_conv2d": 16,
}
# The rounding of the 80-bit reference itself.
SLACK = 0.001
