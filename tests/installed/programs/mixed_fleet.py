"""mixed_fleet.py export|run: pass models from one release of Paddle to the other."""

import sys

import numpy as np
import paddle
from paddle import inference, nn
from paddle.nn import functional as F

IMAGE = np.random.default_rng(0).standard_normal((2, 4, 10, 10)).astype("float32")


class Changed(nn.Layer):
    """It has each operator that 3.3.1 saves in a way that 3.2.2 refuses, and can be mended."""

    def __init__(self):
        super().__init__()
        self.norm, self.linear = nn.GroupNorm(2, 4), nn.Linear(10, 3)

    def forward(self, x):
        rows, volume = x[:, :, 0], x.unsqueeze(2)
        results = [
            *(F.interpolate(x, scale_factor=2, mode=m) for m in ("nearest", "bilinear", "bicubic")),
            *(F.interpolate(x, scale_factor=scale, mode="bilinear") for scale in (0.3, 0.7, 1.5)),
            F.interpolate(rows, scale_factor=2, mode="linear", data_format="NCW"),
            F.interpolate(volume, scale_factor=2, mode="trilinear", data_format="NCDHW"),
            F.leaky_relu(x, 0.3),
            F.softplus(x, 2, 3),
            paddle.logit(F.sigmoid(x), 0.2),
            F.pad(x, [1, 1, 1, 1], value=0.5),
            F.pad(x, [1, 0, 0, 0], value=-np.inf),
            self.norm(x),
            F.dropout(x + 1, training=False, inplace=True),
            paddle.divide(x * 9, x.abs() + 1, rounding_mode="trunc"),
        ]
        # A build for CUDA exports every Linear in this way.
        linear = paddle._C_ops.linear_v2(x, self.linear.weight, self.linear.bias + 1, False)
        return [*results, linear]


class Smooth(nn.Layer):
    def forward(self, x):
        return F.interpolate(x, size=[4, 4], mode="bilinear", antialias=True)


def predicted(name):
    predictor = inference.create_predictor(inference.Config(f"{name}.json", f"{name}.pdiparams"))
    return predictor.clone().run([paddle.to_tensor(IMAGE)])


def loaded(name):
    return paddle.jit.load(name)(paddle.to_tensor(IMAGE))


if sys.argv[1] == "export":
    changed = Changed()
    np.savez("expected", *(result.numpy() for result in changed(paddle.to_tensor(IMAGE))))
    for name, layer in (("changed", changed), ("smooth", Smooth())):
        paddle.jit.save(layer, name, [paddle.static.InputSpec([None, 4, 10, 10])])
else:
    for route in (predicted, loaded):
        for result, expected in zip(
            route("changed"), np.load("expected.npz").values(), strict=True
        ):
            np.testing.assert_allclose(result.numpy(), expected, atol=1e-4)
        refusal = r"3\.3\.1.*interp_antialias.*3\.2\.2"
        np.testing.assert_raises_regex(RuntimeError, refusal, route, "smooth")
print("done")
