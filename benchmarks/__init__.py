"""The suites of `python -m paddle_feedstock bench`."""

# models.py builds these. The driver cannot import that module, because it has no Paddle.
MODEL_NAMES = ("MobileNetV3", "detector", "ResNet-18", "encoder")
# The real PP-OCRv4 models, and the six on which the engine meets its rivals.
OCR_NAMES = ("det", "cls", "rec")
RIVALLED_NAMES = (*OCR_NAMES, "MobileNetV3", "ResNet-18", "encoder")
# The rest of paddle.vision: one model of each family.
VISION_NAMES = (
    *("LeNet", "alexnet", "vgg11", "googlenet", "inception_v3", "resnet50", "resnext50_32x4d"),
    *("wide_resnet50_2", "densenet121", "squeezenet1_1", "shufflenet_v2_x1_0"),
    *("mobilenet_v1", "mobilenet_v2", "mobilenet_v3_large"),
)
# Made of operators that oneDNN has kernels for, and the engine leaves to Paddle.
LEFT_NAMES = (
    *("3-D convolution", "3-D depthwise convolution", "3-D transposed convolution"),
    *("local response norm", "LSTM"),
)
# The single operators that the riscv64 suite counts, and those for which Paddle calls SLEEF.
ELEMENTWISE_NAMES = (
    *("exp", "log", "sigmoid", "tanh", "relu", "sin", "cos", "pow", "cube"),
    *("add", "subtract", "multiply", "divide", "scale", "softmax"),
)
SLEEF_NAMES = ("sin", "cos", "tensor_pow")
