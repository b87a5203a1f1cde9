"""predictor_routes.py save-old|predict: bring one resizing model to a predictor in every way."""

import gc
import shutil
import sys
from pathlib import Path

import numpy as np
import paddle
from paddle import inference
from paddle.base import core

IMAGE = np.random.default_rng(0).standard_normal((1, 3, 8, 8)).astype("float32")


class Enlarge(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.convolution = paddle.nn.Conv2D(3, 4, 3)

    def forward(self, image):
        return paddle.nn.functional.interpolate(self.convolution(image), scale_factor=2)


def from_buffers(program, parameters):
    program, parameters = Path(program).read_bytes(), Path(parameters).read_bytes()
    config = inference.Config()
    config.set_model_buffer(program, len(program), parameters, len(parameters))
    return config


def translated(config):
    """As PaddleOCR runs models in the old format."""
    config.enable_new_ir()
    config.enable_new_executor()
    return config


def from_old_folder():
    shutil.copy("old/model.pdmodel", "old/__model__")
    for name, value in zip(("conv2d_0.w_0", "conv2d_0.b_0"), model.parameters(), strict=True):
        paddle.save(value.get_tensor(), f"old/{name}", use_binary_format=True)
    return inference.Config("old")


def check(predictor):
    predictor.get_input_handle("image").copy_from_cpu(IMAGE)
    predictor.run()
    output = predictor.get_output_handle(predictor.get_output_names()[0])
    np.testing.assert_allclose(output.copy_to_cpu(), expected, atol=1e-5)


paddle.seed(0)
model = Enlarge()
model.eval()
expected = model(paddle.to_tensor(IMAGE)).numpy()
folder = "old" if sys.argv[1] == "save-old" else "new é"
paddle.jit.save(
    model, f"{folder}/model", [paddle.static.InputSpec([None, 3, None, None], name="image")]
)

if sys.argv[1] == "predict":
    old = ("old/model.pdmodel", "old/model.pdiparams")
    new = (f"{folder}/model.json", f"{folder}/model.pdiparams")
    for config in (
        inference.Config(*new),
        inference.Config(folder, "model"),
        from_buffers(*new),
        inference.Config(*old),
        from_buffers(*old),
        translated(inference.Config(*old)),
        translated(from_buffers(*old)),
        translated(from_old_folder()),
    ):
        config.disable_glog_info()
        assert config.onednn_enabled()
        passes = config.pass_builder().all_passes()
        check(inference.create_predictor(config))
        check(inference.Predictor(config))
        check(inference.PredictorPool(config, 2).retrieve(1))
        assert config.pass_builder().all_passes() == passes

    # A clone reads the model again, after the first predictor is gone.
    open_files = len(list(Path("/proc/self/fd").iterdir()))
    clone = inference.create_predictor(from_buffers(*new)).clone()
    gc.collect()
    check(clone.clone())
    del clone
    gc.collect()
    assert len(list(Path("/proc/self/fd").iterdir())) == open_files

    config = inference.Config(*new)
    config.switch_use_feed_fetch_ops(False)
    predictor = core.create_paddle_predictor(config=config)
    predictor.get_input_tensor("image").copy_from_cpu(IMAGE)
    predictor.zero_copy_run()
    output = predictor.get_output_tensor(predictor.get_output_names()[0])
    np.testing.assert_allclose(output.copy_to_cpu(), expected, atol=1e-5)

    decorated = paddle.incubate.jit.inference(model, save_model_dir="decorated")
    np.testing.assert_allclose(decorated(paddle.to_tensor(IMAGE)).numpy(), expected, atol=1e-5)
print("done")
