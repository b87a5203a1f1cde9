"""Small saved models, and the usual steps of running one."""

from pathlib import Path

import numpy as np
import paddle
from paddle import inference, nn

SHAPE = [1, 3, 24, 24]


def image(level):
    return np.full(SHAPE, level, "float32")


class Saved:
    """A layer in eager mode, and its files."""

    def __init__(self, folder, layer=None):
        paddle.seed(0)
        self.layer = layer or nn.Sequential(nn.Conv2D(3, 8, 3), nn.ReLU(), nn.Conv2D(8, 4, 3))
        self.layer.eval()
        spec = paddle.static.InputSpec([None, *SHAPE[1:]], name="x")
        paddle.jit.save(self.layer, f"{folder}/model", [spec])
        self.parameters = Path(folder, "model.pdiparams")
        (self.program,) = (*Path(folder).glob("model.json"), *Path(folder).glob("model.pdmodel"))

    def config(self, in_buffers=False):
        config = inference.Config(str(self.program), str(self.parameters))
        if in_buffers:
            program, parameters = self.program.read_bytes(), self.parameters.read_bytes()
            config = inference.Config()
            config.set_model_buffer(program, len(program), parameters, len(parameters))
        config.disable_glog_info()
        return config

    def predictor(self):
        return inference.create_predictor(self.config())

    def check(self, result, level):
        expected = self.layer(paddle.to_tensor(image(level))).numpy()
        np.testing.assert_allclose(result, expected, atol=1e-4)


def feed(predictor, level):
    predictor.get_input_handle("x").copy_from_cpu(image(level))


def output(predictor):
    return predictor.get_output_handle(predictor.get_output_names()[0])


def read(predictor):
    return output(predictor).copy_to_cpu()


def answer(predictor, level):
    feed(predictor, level)
    predictor.run()
    return read(predictor)
