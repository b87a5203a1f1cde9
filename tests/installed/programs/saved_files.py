"""saved_files.py save|load: each kind of file that Paddle writes, and what it should give back."""

import sys

import numpy as np
import paddle
from paddle import inference, nn

model = nn.Sequential(
    nn.Conv2D(3, 4, 3), nn.Tanh(), nn.BatchNorm2D(4), nn.Flatten(), nn.Linear(64, 5)
)
optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
images = paddle.to_tensor(np.random.default_rng(0).random((2, 3, 6, 6), dtype="float32"))
DTYPES = ("float16", "bfloat16", "float64", "int64", "bool", "complex64")


def output_after_a_step():
    model.train()
    model(images).square().mean().backward()
    optimizer.step()
    optimizer.clear_grad()
    model.eval()
    return model(images).numpy()


if sys.argv[1] == "save":
    saved = output_after_a_step()
    paddle.save(model.state_dict(), "model.pdparams")
    paddle.save(optimizer.state_dict(), "model.pdopt")
    paddle.save({dtype: paddle.arange(3).astype(dtype) for dtype in DTYPES}, "tensors.pd")
    paddle.jit.save(model, "export/model", [paddle.static.InputSpec([None, 3, 6, 6])])
    np.savez("expected.npz", saved=saved, resumed=output_after_a_step())
else:
    expected = np.load("expected.npz")
    model.set_state_dict(paddle.load("model.pdparams"))
    optimizer.set_state_dict(paddle.load("model.pdopt"))
    model.eval()
    predictor = inference.create_predictor(inference.Config("export", "model"))
    for output in (
        model(images),
        paddle.jit.load("export/model")(images),
        *predictor.run([images]),
    ):
        np.testing.assert_allclose(output.numpy(), expected["saved"], atol=1e-4)
    np.testing.assert_allclose(output_after_a_step(), expected["resumed"], atol=1e-3)
    tensors = paddle.load("tensors.pd")
    for dtype in DTYPES:
        assert tensors[dtype].dtype == getattr(paddle, dtype)
        np.testing.assert_array_equal(tensors[dtype], paddle.arange(3).astype(dtype))
print("done")
