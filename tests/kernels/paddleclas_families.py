"""Export the first model of each family in PaddleClas, and compare its predictor with eager mode.

paddleclas_families FOLDER [NAME...]    FOLDER is the unpacked package paddleclas
"""

import importlib
import logging
import re
import sys
import tempfile
import traceback
import types
import warnings
from pathlib import Path
from unittest.mock import MagicMock

import accuracy
import numpy as np
import paddle
from paddle import inference
from paddle.utils import unique_name

from paddle_kernels import library
from paddle_kernels.predictor import api

FAMILY = re.compile(r"^from \.((?:legendary_models|model_zoo)\.\w+) import (\w+)", re.MULTILINE)
# The height and width of those that do not take 224 by 224.
SIZES = {
    **dict.fromkeys(("MobileFaceNet", "AdaFace_IR_18"), (112, 112)),
    **dict.fromkeys(("MobileViT_XXS", "MobileViTV2_x0_5", "MobileViTV3_XXS"), (256, 256)),
    "SVTR_tiny": (48, 320),
    "WideResNet": (32, 32),
}
ARGUMENTS = {
    "WideResNet": {"widen_factor": 2, "depth": 28, "dropout": 0, "num_classes": 10},
    "cae_base_patch16_224": {
        **{"pretrained": False, "enable_linear_eval": False, "model_key": "", "model_ema": {}},
        **{"init_values": 0.1, "init_scale": 1.0},
    },
}
# Paddle cannot export its fold with a dynamic batch.
BATCHES = {"MobileViTV2_x0_5": 1}
# Its own code raises a NameError in eager mode.
BROKEN = {"SwinTransformerV2_tiny_patch4_window8_256"}
# As a share of the largest output. Within it, there is no need for a slow run in float64.
PLAINLY_RIGHT = 1e-5


class AttrDict(dict):
    __getattr__, __setattr__ = dict.__getitem__, dict.__setitem__


def families(folder):
    """The packages above the models import a whole training suite, so their own code is skipped."""
    for name in ("ppcls", "ppcls.arch", "ppcls.arch.backbone"):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(folder / name.replace(".", "/"))]
    for name in ("ppcls.utils", "ppcls.utils.save_load", "ppcls.utils.download"):
        sys.modules[name] = MagicMock()
    sys.modules["ppcls.utils.config"] = types.SimpleNamespace(AttrDict=AttrDict)
    found = FAMILY.findall((folder / "ppcls/arch/backbone/__init__.py").read_text())
    return {name: module for module, name in found if name not in BROKEN}


def output_of(model, x):
    out = model(paddle.to_tensor(x))
    return paddle.utils.flatten(out)[0].numpy()


def in_float64(model):
    """Layer.to would convert tables of indices too."""
    return model._to_impl(dtype="float64", floating_only=True)


def check(name, module, folder):
    paddle.seed(0)
    make = getattr(importlib.import_module(f"ppcls.arch.backbone.{module}"), name)
    model, size = make(**ARGUMENTS.get(name, {})), SIZES.get(name, (224, 224))
    images = np.random.default_rng(0).standard_normal([2, 3, *size], "float32")
    # One pass in training mode gives batch norms real statistics, or the outputs would vanish.
    for layer in model.sublayers():
        layer._momentum = 0.0
    output_of(model, images)
    model.eval()
    x, files = images[:1], [f"{folder}/m.json", f"{folder}/m.pdiparams"]
    with library.turned_off():
        single = output_of(model, x)
    paddle.jit.save(model, f"{folder}/m", [paddle.static.InputSpec([BATCHES.get(name), 3, *size])])

    config = inference.Config(*files)
    config.disable_glog_info()
    predictor = inference.create_predictor(config)
    actual = predictor.run([paddle.to_tensor(x)])[0].numpy()
    assert api.rewritten_of(predictor), "it lost the engine"
    assert not api.entries[id(predictor)].member.fallback_answered, "the engine refused its input"
    assert np.isfinite(single).all() and single.std() > 0, "its output is no use for a comparison"
    if not abs(actual - single).max() <= PLAINLY_RIGHT * abs(single).max():
        with library.turned_off():
            exact = output_of(in_float64(model), x.astype("float64"))
        fault = accuracy.difference(actual, single, exact, accuracy.tolerance(exact, single))
        assert not fault, fault
    return len(api.rewritten_of(predictor).numbers)


def main(package, *chosen):
    warnings.simplefilter("ignore")
    logging.getLogger("Dynamic-to-Static").setLevel(logging.ERROR)
    failed = []
    for name, module in families(Path(package)).items():
        if chosen and name not in chosen:
            continue
        try:
            # Families give their parameters the same names.
            with tempfile.TemporaryDirectory() as folder, unique_name.guard(), paddle.no_grad():
                print(f"{name} agrees. Subgraphs: {check(name, module, folder)}", flush=True)
        except Exception:
            print(f"{name} FAILED: {traceback.format_exc(-2)[-1500:]}", flush=True)
            failed.append(name)
    return ", ".join(failed) or 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
