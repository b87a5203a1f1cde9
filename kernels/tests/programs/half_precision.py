"""A real predictor under PADDLE_FLOAT16=1, on a CPU that has half precision. Prints "done"."""

import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import paddle
from paddle import inference, nn

WIDTH = 4096
WEIGHT_MEBIBYTES = WIDTH * WIDTH * 4 / 2**20


def resident_mebibytes():
    return int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def save(layer, prefix):
    paddle.jit.save(layer, prefix, [paddle.static.InputSpec([1, layer.weight.shape[0]])])


def load(prefix, float16):
    os.environ["PADDLE_FLOAT16"] = str(float16)
    config = inference.Config(f"{prefix}.json", f"{prefix}.pdiparams")
    config.disable_glog_info()
    return inference.create_predictor(config)


def predict(predictor, x):
    predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(x)
    predictor.run()
    return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()


def check_results(prefix):
    x = np.random.default_rng(0).standard_normal([1, 300], "float32")
    save(nn.Linear(300, 200), prefix)
    single, half, late = (load(prefix, setting) for setting in (0, 1, 1))
    exact, first = predict(single, x), predict(half, x)
    assert first.dtype == "float32" and 1e-5 < abs(first - exact).max() / abs(exact).max() < 1e-2

    # Clones overflow at once, after their file is gone. The next ordinary run is float16 again.
    kept = Path(f"{prefix}.pdiparams").rename(f"{prefix}.kept")
    with ThreadPoolExecutor(3) as pool:
        for output in pool.map(predict, [half.clone() for _ in range(3)], [x * 1e5] * 3):
            assert (output == predict(single, x * 1e5)).all()
    assert (predict(half, x) == first).all()

    # Weights that have been written over must not answer in place of the model's.
    with kept.rename(f"{prefix}.pdiparams").open("r+b") as file:
        file.seek(2000)
        file.write(bytes(2000))
    try:
        predict(late, x * 1e5)
    except RuntimeError as error:
        assert "has been overwritten" in str(error), error
    else:
        raise AssertionError("an overwritten file was used")


def check_memory(prefix):
    layer = nn.Linear(WIDTH, WIDTH, paddle.ParamAttr(initializer=nn.initializer.Constant(0.1)))
    save(layer, prefix)
    predictors, growths = [], []
    for setting in (0, 1):
        start = resident_mebibytes()
        predictors.append(load(prefix, setting))
        growths.append((resident_mebibytes() - start) / WEIGHT_MEBIBYTES)
    print("Shares of the file that stay in memory:", growths)
    assert 0.9 < growths[0] < 1.2 and 0.4 < growths[1] < 0.6


with tempfile.TemporaryDirectory() as folder:
    check_results(f"{folder}/small")
    check_memory(f"{folder}/large")
print("done")
