"""Export a small network to ONNX, and compare ONNX Runtime's result with eager mode."""

import numpy as np
import onnxruntime
import paddle
import paddle2onnx
from paddle import nn

# paddle2onnx 2.1 cannot read a scale_factor, which Paddle 3.3 saves as float64. A size works.
model = nn.Sequential(nn.Conv2D(3, 8, 3), nn.Hardswish(), nn.Upsample(size=[12, 12]))
model.eval()
paddle.jit.save(model, "model", [paddle.static.InputSpec([None, 3, 8, 8], name="x")])
# Its optimizers would install more packages.
paddle2onnx.export("model.json", "model.pdiparams", "model.onnx", optimize_tool="None")

x = paddle.randn([2, 3, 8, 8])
(result,) = onnxruntime.InferenceSession("model.onnx").run(None, {"x": x.numpy()})
np.testing.assert_allclose(result, model(x).numpy(), atol=1e-5)
print("done")
