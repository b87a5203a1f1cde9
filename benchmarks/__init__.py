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
# What PaddleOCR uses today, which paddlex_models.py builds, and three usual models of text.
PADDLEX_NAMES = (
    *("v6 medium det", "v6 small det", "v6 medium rec", "v6 small rec"),
    *("RT-DETR", "SLANet", "UVDoc"),
)
# A page needs real weights to find its lines, so the medium detector is timed beside the small one.
BOTH_DETECTORS = "v6 small and medium det"
# These two have their real weights.
V6_NAMES = ("v6 small det", "v6 small rec")
TODAYS_NAMES = (*PADDLEX_NAMES, "CRNN", "ERNIE-shaped encoder", "decoder step")
# Made of operators for which the official wheel uses oneDNN.
ONEDNN_NAMES = (
    *("3-D convolution", "3-D depthwise convolution", "3-D transposed convolution"),
    *("local response norm", "LSTM"),
)
# The single operators that the riscv64 suite counts, and those for which Paddle calls SLEEF.
ELEMENTWISE_NAMES = (
    *("exp", "log", "sigmoid", "tanh", "relu", "sin", "cos", "pow", "cube"),
    *("add", "subtract", "multiply", "divide", "scale", "softmax"),
)
SLEEF_NAMES = ("sin", "cos", "tensor_pow")
