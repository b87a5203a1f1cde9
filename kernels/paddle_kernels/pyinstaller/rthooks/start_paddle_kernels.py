# A frozen application reads no .pth file.
import paddle_kernels.hook  # noqa: F401
