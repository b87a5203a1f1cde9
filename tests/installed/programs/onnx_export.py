"""Export a small network to ONNX, and compare ONNX Runtime's result with eager mode."""

import numpy as np
import onnxruntime
import paddle
import paddle2onnx
from paddle import nn

# Paddle 3.3 saves the attributes of these as float64, and paddle2onnx 2.1 reads float32.
widened = (
    nn.Upsample(scale_factor=2),
    nn.LeakyReLU(0.3),
    nn.GroupNorm(2, 8, 0.1),
    nn.Pad2D(1, value=0.5),
)
model = nn.Sequential(nn.Conv2D(3, 8, 3), nn.Hardswish(), *widened, nn.Upsample(size=[12, 12]))
model.eval()
paddle.jit.save(model, "model", [paddle.static.InputSpec([None, 3, 8, 8], name="x")])
# Its optimizers would install more packages.
paddle2onnx.export("model.json", "model.pdiparams", "model.onnx", optimize_tool="None")

x = paddle.randn([2, 3, 8, 8])
(result,) = onnxruntime.InferenceSession("model.onnx").run(None, {"x": x.numpy()})
np.testing.assert_allclose(result, model(x).numpy(), atol=1e-5)
print("done")
