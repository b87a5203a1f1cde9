"""Whole networks agree with eager mode, and oneDNN still runs all that it gets right."""

import numpy as np
import paddle
from paddle import inference, nn
from paddle.nn import functional

# This one only puts a result back into the ordinary order in memory.
REORDER = "onednn_to_paddle_layout"


class Prediction:
    def __init__(self, name, model, shape):
        self.model, self.shape = model, shape
        model.eval()
        paddle.jit.save(model, name, [paddle.static.InputSpec([None, *shape[1:]], name="x")])
        config = inference.Config(".", name)
        config.disable_glog_info()
        self.predictor = inference.create_predictor(config)
        self.operators = set()
        self.predictor.register_output_hook(lambda op, *_: self.operators.add(op.split(":")[0]))

    def check(self, sign=1):
        x = sign * (paddle.randn(self.shape) + 0.5)
        self.predictor.get_input_handle("x").copy_from_cpu(x.numpy())
        self.predictor.run()
        output = self.predictor.get_output_handle(self.predictor.get_output_names()[0])
        np.testing.assert_allclose(output.copy_to_cpu(), self.model(x).numpy(), atol=1e-4)

    def outside_onednn(self):
        self.check()
        assert "onednn_op.fused_conv2d" in self.operators, self.operators
        others = {name for name in self.operators if not name.startswith("onednn_op.")}
        return {name.removeprefix("pd_op.") for name in others} - {REORDER}


def classifier(layout):
    return nn.Sequential(
        nn.Conv2D(3, 16, 3, data_format=layout),
        nn.BatchNorm2D(16, data_format=layout),
        nn.ReLU(),
        nn.MaxPool2D(3, 2, ceil_mode=True, data_format=layout),
        nn.AvgPool2D(2, exclusive=False, data_format=layout),
        nn.AdaptiveAvgPool2D(1, data_format=layout),
        nn.Flatten(),
        nn.Linear(16, 5),
    )


class Attention(nn.Layer):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2D(3, 16, 4, 4)
        self.encoder = nn.TransformerEncoderLayer(16, 2, 32)
        self.position = self.create_parameter([16])

    def forward(self, x):
        return self.encoder(self.patches(x).flatten(2).transpose([0, 2, 1]) + self.position)


class ControlFlow(nn.Layer):
    def __init__(self):
        super().__init__()
        self.convolution = nn.Conv2D(3, 3, 1)

    def forward(self, x):
        if x.mean() > 0:
            x = functional.interpolate(self.convolution(x), scale_factor=2)
        else:
            x = functional.interpolate(x, scale_factor=2, mode="bilinear")
        turns = paddle.zeros([], "int64")
        while turns < 2:
            x = self.convolution(functional.softplus(x, threshold=1)).tanh() @ x.tanh() / 8
            turns += 1
        return x


paddle.seed(0)
assert not Prediction("first", classifier("NCHW"), [2, 3, 12, 12]).outside_onednn()

detector = nn.Sequential(
    *(nn.Conv2D(3, 8, 3), nn.Hardswish(), nn.Upsample(scale_factor=2)),
    *(nn.Conv2DTranspose(8, 8, 2, 2), nn.BatchNorm2D(8), nn.Sigmoid()),
)
assert Prediction("detector", detector, [1, 3, 8, 8]).outside_onednn() == {"bicubic_interp"}
head = nn.Sequential(nn.Conv2D(3, 8, 3), nn.Conv2DTranspose(8, 1, 2, 2), nn.Sigmoid())
assert "add" in Prediction("head", head, [1, 3, 8, 8]).outside_onednn()

attention = Prediction("attention", Attention(), [2, 3, 8, 8])
assert attention.outside_onednn() <= {"dropout"}, attention.operators

# A channels-last network must not leave its layout to the next one that runs.
channels_last = Prediction("last", classifier("NHWC"), [2, 12, 12, 3])
assert not channels_last.outside_onednn()
attention.check()

branching = Prediction("branching", ControlFlow(), [1, 3, 4, 4])
branching.check()
branching.check(sign=-1)
print("done")
