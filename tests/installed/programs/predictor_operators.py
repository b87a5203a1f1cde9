"""predictor_operators.py [MODEL]: compare the default predictor with eager mode."""

import sys

import numpy as np
import paddle
from paddle import inference, nn
from paddle.nn import functional


class Model(nn.Layer):
    def __init__(self, dimensions, finish):
        super().__init__()
        self.convolution = getattr(nn, f"Conv{dimensions}D")(3, 16, 3, padding=1)
        self.finish = finish

    def forward(self, x):
        return self.finish(self.convolution(x))


class Branches(nn.Layer):
    def __init__(self):
        super().__init__()
        self.left, self.right = nn.Conv2D(16, 8, 1), nn.Conv2D(16, 8, 1)

    def forward(self, x):
        return functional.relu(paddle.concat([self.left(x), self.right(x)], axis=1))


def resize_to_a_computed_size(x):
    return functional.interpolate(x, size=paddle.shape(x)[2:] * 2)


def resize_in_a_branch(x):
    return paddle.static.nn.cond(
        x.sum() > 0,
        lambda: functional.interpolate(x, scale_factor=2),
        lambda: functional.interpolate(x, scale_factor=2, mode="bilinear"),
    )


def pad(x):
    return functional.pad(x, [0, 0, 1, 1, 1, 1, 2, 2], value=0.5)


MODELS = {
    "nearest": (2, nn.Upsample(scale_factor=1.5)),
    "nearest 3-D": (3, nn.Upsample(scale_factor=2, data_format="NCDHW")),
    "channels last": (2, nn.Upsample(scale_factor=2, data_format="NHWC")),
    "bilinear": (2, nn.Upsample(size=[5, 13], mode="bilinear")),
    "bilinear, corners aligned": (2, nn.UpsamplingBilinear2D(scale_factor=2)),
    "bicubic": (2, nn.Upsample(scale_factor=2, mode="bicubic")),
    "linear": (1, nn.Upsample(scale_factor=2, mode="linear", data_format="NCW")),
    "trilinear": (3, nn.Upsample(scale_factor=2, mode="trilinear", data_format="NCDHW")),
    "area": (2, nn.Upsample(size=[3, 3], mode="area")),
    "computed size": (2, resize_to_a_computed_size),
    "resize in a branch": (2, resize_in_a_branch),
    "pad": (2, pad),
    "leaky_relu": (2, nn.LeakyReLU(0.3)),
    "concat then relu": (2, Branches()),
    "layers after a resize": (
        2,
        nn.Sequential(
            *(nn.Upsample(scale_factor=2), nn.Conv2D(16, 16, 3, groups=16), nn.BatchNorm2D(16)),
            *(nn.Hardswish(), nn.MaxPool2D(2), nn.Conv2DTranspose(16, 4, 2, 2), nn.Linear(14, 5)),
        ),
    ),
}

# Its handler can deadlock on a damaged heap.
paddle.disable_signal_handler()
for name in sys.argv[1:] or MODELS:
    dimensions, finish = MODELS[name]
    model, x = Model(dimensions, finish), paddle.randn([2, 3] + [8] * dimensions)
    model.eval()
    expected = model(x).numpy()
    paddle.jit.save(model, "model", [paddle.static.InputSpec([None, *x.shape[1:]], name="x")])
    print("predicting", name, flush=True)
    config = inference.Config("model.json", "model.pdiparams")
    config.disable_glog_info()
    predictor = inference.create_predictor(config)
    predictor.get_input_handle("x").copy_from_cpu(x.numpy())
    predictor.run()
    output = predictor.get_output_handle(predictor.get_output_names()[0])
    np.testing.assert_allclose(output.copy_to_cpu(), expected, atol=1e-4)
print("done")
