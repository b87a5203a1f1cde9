"""The suites of `python -m paddle_feedstock bench`."""

# models.py builds these. The driver cannot import that module, because it has no Paddle.
MODEL_NAMES = ("MobileNetV3", "detector", "ResNet-18", "encoder")
# The single operators that the riscv64 suite counts, and those for which Paddle calls SLEEF.
ELEMENTWISE_NAMES = (
    *("exp", "log", "sigmoid", "tanh", "relu", "sin", "cos", "pow", "cube"),
    *("add", "subtract", "multiply", "divide", "scale", "softmax"),
)
SLEEF_NAMES = ("sin", "cos", "tensor_pow")
