"""Use each library that Paddle loads by name. PyInstaller makes an application of this."""

import numpy as np
import paddle
from paddle.nn import functional

matrix = paddle.eye(64) * 2
assert (matrix @ matrix).trace().item() == 256
assert paddle.linalg.svdvals(matrix).tolist() == [2] * 64
assert functional.leaky_relu(-matrix, np.array([0.5])).min().item() == -1

assert paddle.to_tensor(-1.0), "the fixes have not started"

labels, lengths = paddle.to_tensor([[1]], "int32"), paddle.to_tensor([1])
loss = functional.ctc_loss(paddle.zeros([1, 1, 2]), labels, lengths, lengths)
assert np.isclose(loss.item(), np.log(2))

layer = paddle.nn.Sequential(paddle.nn.Conv2D(1, 2, 3), paddle.nn.ReLU())
image = paddle.rand([1, 1, 8, 8])
expected = layer(image)
paddle.jit.save(layer, "./model", [paddle.static.InputSpec(image.shape)])
config = paddle.inference.Config("model.json", "model.pdiparams")
assert paddle.allclose(
    paddle.inference.create_predictor(config).run([image])[0], expected, atol=1e-5
)
print("done")
