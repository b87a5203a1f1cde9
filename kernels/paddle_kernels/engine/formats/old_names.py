"""Paddle 2's names, and what Paddle 3 calls the same things."""

UNCHANGED = """
assign batch_norm bmm cast channel_shuffle clip concat conv2d conv2d_transpose dropout exp fc gelu
group_norm instance_norm layer_norm leaky_relu matmul mul pool2d pow prelu relu relu6 scale shape
sigmoid silu slice softmax split sqrt square stack swish tanh
"""
# An operator that is missing here is left to Paddle, even if Paddle 3 has one of that name.
KINDS = {kind: kind for kind in UNCHANGED.split()} | {
    "bilinear_interp_v2": "bilinear_interp",
    "depthwise_conv2d": "conv2d",
    "depthwise_conv2d_transpose": "conv2d_transpose",
    "elementwise_add": "add",
    "elementwise_div": "divide",
    "elementwise_max": "maximum",
    "elementwise_min": "minimum",
    "elementwise_mul": "multiply",
    "elementwise_sub": "subtract",
    "fill_constant": "full",
    "flatten_contiguous_range": "flatten",
    "hard_sigmoid": "hardsigmoid",
    "hard_swish": "hardswish",
    "matmul_v2": "matmul",
    "nearest_interp_v2": "nearest_interp",
    "reduce_mean": "mean",
    "reshape2": "reshape",
    "squeeze2": "squeeze",
    "transpose2": "transpose",
    "unsqueeze2": "unsqueeze",
}

ATTRIBUTES = {
    "data_layout": "data_format",
    "dim": "axis",
    "dropout_implementation": "mode",
    "dropout_prob": "p",
    "keep_dim": "keepdim",
    "ksize": "kernel_size",
    "out_dtype": "dtype",
    "trans_x": "transpose_x",
    "trans_y": "transpose_y",
    "transpose_X": "transpose_x",
    "transpose_Y": "transpose_y",
}

# Inputs. Those marked [] are lists.
SLOTS = {
    "Alpha": "y",
    "Bias": "bias",
    "EndsTensorList": "ends[]",
    "Filter": "y",
    "Input": "x",
    "Mean": "mean",
    "OutSize": "out_size",
    "Scale": "scale",
    "ShapeTensor": "shape[]",
    "SizeTensor": "size_list[]",
    "StartsTensorList": "starts[]",
    "Variance": "variance",
    "W": "y",
    "X": "x",
    "Y": "y",
}

# The slots of an operator's main results.
RESULTS = {"Out", "Output", "Y"}

DTYPES = {2: "int32", 3: "int64", 5: "float32", 6: "float64"}
