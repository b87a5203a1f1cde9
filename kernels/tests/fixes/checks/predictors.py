import ctypes
import gc
import json
import platform
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import numpy as np
import paddle
import pytest
from paddle import inference, static
from paddle.nn import functional
from small_models import (
    Built,
    Old,
    ask,
    assert_close,
    old_product,
    output,
    product,
    random,
    read,
    record,
)

X, W = random(3, 8), random(8, 8)


def json_product():
    return Built(".", lambda x, w: [x @ w], [-1, 8], W)


def threads_at_one_predictor():
    predictor = json_product().predictor()
    handle = predictor.get_input_handle("x")
    handle.copy_from_cpu(X)
    with ThreadPoolExecutor(1) as other:
        other.submit(ask, predictor, X * 2).result()
    with pytest.raises(RuntimeError, match="Another thread"):
        predictor.run()


def handle_outlives_predictor():
    predictor = json_product().predictor()
    ask(predictor, X)
    handle, alive = output(predictor), weakref.ref(predictor)
    del predictor
    assert alive()
    assert_close(handle.copy_to_cpu(), X @ W)


def freeing_a_clone():
    first = old_product(".", W).predictor()
    kept = first.clone()
    ask(first.clone(), X)
    del first
    gc.collect()
    assert_close(ask(kept, X), X @ W)


def clone_of_a_translated_model():
    variables = {"x": [-1, 8], "y": [-1, 8], "w": W.ravel(), "square": [8, 8], "shape": [0, 64]}
    reshape = "reshape2", {"X": "w"}, {"Out": "square", "XShape": "shape"}, {"shape": [8, 8]}
    config = Old(".", variables, reshape, product("x", "square", "y")).config()
    config.disable_onednn()
    config.enable_new_ir()
    config.enable_new_executor()
    pool = inference.PredictorPool(config, 2)
    for predictor in (pool.retrieve(0), pool.retrieve(1), pool.retrieve(1).clone()):
        assert_close(ask(predictor, X), X @ W)


def lent_tensors():
    predictor, base = json_product().predictor(), paddle.to_tensor(random(8, 16))
    handle = predictor.get_input_handle("x")
    for view in (base.transpose([1, 0]), base[:, ::2], base[2:5, 8:]):
        for lent in (view, view.get_tensor()):
            handle.share_external_data(lent)
            # The predictor sees later changes, as it does those of a contiguous tensor.
            base.add_(paddle.ones_like(base))
            predictor.run()
            assert_close(read(predictor), view.numpy() @ W)
        assert_close(predictor.run([view])[0].numpy(), view.numpy() @ W)
        assert not view.is_contiguous()
    for lend in (handle.share_external_data, lambda tensor: predictor.run([tensor])):
        lend(tensor := paddle.to_tensor(X))
        assert_close(ask(predictor, X * 2), X * 2 @ W)
        assert_close(tensor.numpy(), X)


def same_output_twice():
    def outputs(x, w):
        y = x @ w
        return [y, y, y, x.cumsum(1), x.cumsum(1), x]

    predictor = Built(".", outputs, [-1, 8], W).predictor()
    expected = [*[X @ W] * 3, *[X.cumsum(1)] * 2, X]
    ask(predictor, X)
    for name, values in zip(predictor.get_output_names(), expected, strict=True):
        assert_close(predictor.get_output_handle(name).copy_to_cpu(), values)
    for result, values in zip(predictor.run([paddle.to_tensor(X)]), expected, strict=True):
        assert_close(result.numpy(), values)


def json_in_a_buffer():
    model = json_product()
    assert_close(ask(inference.create_predictor(model.config(in_buffers=True)).clone(), X), X @ W)
    model.program = model.program.rename("model.pdmodel")
    assert_close(ask(model.predictor(), X), X @ W)


def saved_as_untrainable():
    model = Built(".", lambda x, w: [x @ w], [-1, 8], W, trainable=False)
    assert_close(ask(model.predictor(), X), X @ W)
    assert_close(paddle.jit.load(model.prefix)(paddle.to_tensor(X)).numpy(), X @ W)


def memory_optim_with_json():
    config = json_product().config()
    config.enable_memory_optim()
    assert_close(ask(inference.create_predictor(config), X), X @ W)


def shared_weights_in_a_pdmodel():
    result = [-1, W.shape[1]]
    model = Old(
        ".",
        {"x": [-1, 8], "w0": W, **dict.fromkeys(("a", "b", "twice", "y"), result)},
        product("x", "w0", "a"),
        (
            "scale",
            {"X": "a"},
            {"Out": "twice"},
            {"scale": 2.0, "bias": 0.0, "bias_after_scale": True},
        ),
        product("x", "w0", "b"),
        ("elementwise_add", {"X": "twice", "Y": "b"}, {"Out": "y"}, {"axis": -1}),
    )
    assert_close(ask(model.predictor(), X), X @ W * 3)


def translated_reduction():
    everything = {"dim": [0], "reduce_all": True, "keep_dim": True}
    model = Old(
        ".",
        {"x": [-1, 8], "w0": W, "a": [-1, W.shape[1]], "y": [1, 1]},
        product("x", "w0", "a"),
        ("reduce_max", {"X": "a"}, {"Out": "y"}, everything),
    )
    config = model.config()
    config.disable_onednn()
    config.enable_new_ir()
    config.enable_new_executor()
    assert_close(ask(inference.create_predictor(config), X), (X @ W).max(keepdims=True))


def onednn_in_float32(*options):
    def shortcut(x):
        y = functional.relu(x)
        return [functional.silu(y) + y]

    config = Built(".", shortcut, [3, 8]).config()
    for option in options:
        getattr(config, option)()
    assert_close(
        ask(inference.create_predictor(config), X), shortcut(paddle.to_tensor(X))[0].numpy()
    )


def onednn_in_low_precision():
    onednn_in_float32("enable_onednn", "enable_onednn_int8", "enable_onednn_bfloat16")


def refuses_half_a_file(model, load):
    whole = model.parameters.read_bytes()
    model.parameters.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(ValueError, match=f"{model.parameters.name}.*cut short"):
        load()


def damaged_files_in_a_predictor():
    for model in (json_product(), old_product(".", W)):
        refuses_half_a_file(model, model.predictor)


def damaged_files_in_jit_load():
    model = json_product()
    model.parameters.write_bytes(record(random(4, 16)))
    with pytest.raises(ValueError, match=r"model\.pdiparams.*another model"):
        paddle.jit.load(model.prefix)


def damaged_files_in_load_inference_model():
    model = old_product(".", W)
    paddle.enable_static()
    with paddle.pir_utils.OldIrGuard():
        refuses_half_a_file(model, lambda: static.load_inference_model("old", static.Executor()))


def damaged_files_in_other_loaders():
    Path("tensor").write_bytes(record(W))
    assert_close(paddle.load("tensor").numpy(), W)
    Path("tensor").write_bytes(record(W)[:-4])
    with pytest.raises(ValueError, match="tensor"):
        paddle.load("tensor")


def float64_attributes_in_paddle2onnx():
    """A stand-in returns what it is given. test_environment_file.py runs the real exporter."""
    Path("paddle2onnx").mkdir()
    Path("paddle2onnx/__init__.py").touch()
    exporter = "def export(program, parameters):\n    return open(program).read()\n"
    Path("paddle2onnx/paddle2onnx_cpp2py_export.py").write_text(exporter)
    sys.path.insert(0, str(Path.cwd()))
    Built(".", lambda x: [functional.interpolate(x, scale_factor=2.0)], [1, 3, 8, 8])
    given = import_module("paddle2onnx.paddle2onnx_cpp2py_export").export("model.json", "")
    operators = json.loads(given)["program"]["regions"][0]["blocks"][0]["ops"]
    (resize,) = (one for one in operators if one["#"] == "1.nearest_interp")
    (scale,) = (one["AT"]["D"] for one in resize["A"] if one["N"] == "scale")
    assert scale == [{"#": "0.a_f32", "D": 2.0}] * 2


def run_stops_other_threads():
    predictor = old_product(".", random(256, 256)).predictor()
    ask(predictor, random(256, 256))
    has_started, has_gone_on = threading.Event(), threading.Event()
    threading.Thread(target=lambda: has_started.wait() and has_gone_on.set()).start()
    # Now the other thread gets the GIL only if a run gives it up.
    sys.setswitchinterval(1000)
    has_started.set()
    assert any(has_gone_on.is_set() or (predictor.run() and False) for _ in range(1000))


def threads_after_a_predictor():
    libraries = Path(paddle.__path__[0], "libs")
    if platform.machine() == "x86_64" and (libraries / "libmklml_intel.so").exists():
        mkl = ctypes.CDLL(str(libraries / "libmklml_intel.so"))
        # Otherwise MKL gives no more than the machine's cores.
        mkl.MKL_Set_Dynamic(0)
        counters = mkl.MKL_Get_Max_Threads, mkl.omp_get_max_threads
    else:
        counters = (ctypes.CDLL(str(libraries / "libphi_core.so")).openblas_get_num_threads,)
    paddle.base.core.set_num_threads(3)
    before = [count() for count in counters]
    config = json_product().config()
    config.set_cpu_math_library_num_threads(2)
    ask(inference.create_predictor(config).clone(), X)
    assert [count() for count in counters] == before


def collector_thread():
    config = Built(".", lambda x, w: [(x.cumsum(1) @ w).cumsum(1)], [-1, 8], W).config()
    config.set_cpu_math_library_num_threads(1)
    before = set(Path("/proc/self/task").iterdir())
    predictor = inference.create_predictor(config)
    for _ in range(3):
        ask(predictor, X)
    assert set(Path("/proc/self/task").iterdir()) <= before


def start_value_of_a_loop():
    def looping(x, w):
        start, turns = x.sin(), paddle.shape(x)[0] - 1
        zero = paddle.zeros([], turns.dtype)
        _, y = static.nn.while_loop(
            lambda n, y: n < turns, lambda n, y: [n + 1, y.tanh() @ w], [zero, start]
        )
        return [functional.relu(y) * 2 + start]

    signal.alarm(60)
    model = Built(".", looping, [-1, 8], W)
    predictor, layer = model.predictor(), paddle.jit.load(model.prefix)
    layer.eval()
    for rows in (3, 1, 2):
        y = start = np.sin(X[:rows])
        for _ in range(rows - 1):
            y = np.tanh(y) @ W
        assert_close(ask(predictor, X[:rows]), np.maximum(y, 0) * 2 + start)
        assert_close(layer(paddle.to_tensor(X[:rows])).numpy(), np.maximum(y, 0) * 2 + start)


def value_that_passes_through_a_branch():
    def branching(x):
        start = x.sin()
        y = static.nn.cond(paddle.shape(x)[0] == 3, lambda: start, lambda: -start)
        return [functional.relu(y) + start]

    model, expected = Built(".", branching, [-1, 8]), np.sin(X).clip(0) + np.sin(X)
    config = model.config()
    config.disable_onednn()
    assert_close(ask(inference.create_predictor(config), X), expected)
    assert_close(paddle.jit.load(model.prefix)(paddle.to_tensor(X)).numpy(), expected)


def float_times_integer_matrix():
    for integer in ("int32", "int64"):
        model = Built(".", lambda x, w, t=integer: [x @ (w * 3).astype(t)], [-1, 8], W)
        expected = X @ (W * 3).astype(integer)
        assert_close(ask(model.predictor(), X), expected)
        assert_close(paddle.jit.load(model.prefix)(paddle.to_tensor(X)).numpy(), expected)
