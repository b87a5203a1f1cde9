"""A model as a few lines of Python, each of which computes a new `x`.

The same lines run in eager mode and build the saved program, so a failure can be pasted into a
test. In them, `w(...)` is a parameter of that shape, `positive(...)` is one above zero, `t[i]` is
the input of line i, and `y` is a second input with the shape of the first.
"""

import functools
import math
import re
import zlib
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import old_format
import paddle
from paddle import inference, static

FORMATS = ("json", "pdmodel")
compiled = functools.lru_cache(64)(lambda line: compile(line, "a line of the model", "eval"))


def loop(step, x):
    """Outside the new format, while_loop writes over its start, which later lines may read."""
    if paddle.in_dynamic_mode():
        return step(step(x))
    start = [paddle.full([1], 0, "int64"), x if paddle.framework.in_pir_mode() else x.clone()]
    return static.nn.while_loop(lambda n, x: n < 2, lambda n, x: [n + 1, step(x)], start)[1]


def branch(step, x):
    return static.nn.cond(paddle.shape(x)[0] == 1, lambda: step(x), lambda: step(-x))


def fc(x, weight, bias):
    if paddle.in_dynamic_mode() or paddle.framework.in_pir_mode():
        return x @ weight + bias
    return old_format.fc(x, weight, bias)


def evaluate(line, earlier, y, parameter=paddle.to_tensor):
    """A line's parameters depend on its text alone, so they stay when other lines are cut."""
    values, x = np.random.default_rng(zlib.crc32(line.encode())), earlier[-1]

    def like_x(array):
        result = parameter(np.array(array, "float32"))
        return result if result.dtype == x.dtype else (result * 3).astype(x.dtype)

    def w(*shape):
        terms = shape[0] if len(shape) == 2 else math.prod(shape[1:])
        return like_x(values.normal(0, max(terms, 1) ** -0.5, shape))

    def positive(*shape):
        return like_x(values.uniform(0.5, 2, shape))

    names = {"paddle": paddle, "F": paddle.nn.functional, "w": w, "positive": positive}
    names |= {"loop": loop, "branch": branch, "fc": fc, "t": earlier, "x": x, "y": y}
    return eval(compiled(line), names)


def saved_parameter(value):
    result = paddle.create_parameter(value.shape, "float32")
    static.global_scope().var(result.name).get_tensor().set(value, paddle.CPUPlace())
    return result


@dataclass
class Model:
    shape: list
    lines: list
    dynamic_axes: list = ()
    outputs: tuple = (-1,)
    format: str = "json"
    # Whose settings the predictor gets: a key of CLIENTS.
    client: str = "default"

    def values(self, x, y, parameter=paddle.to_tensor):
        earlier = [x]
        for line in self.lines:
            earlier.append(evaluate(line, earlier, y, parameter))
        return earlier

    def save(self, prefix):
        """Return the program's file and the parameters' file."""
        shape = [-1 if axis in self.dynamic_axes else n for axis, n in enumerate(self.shape)]
        paddle.enable_static()
        try:
            with (
                old_format.building() if self.format == "pdmodel" else nullcontext(),
                static.scope_guard(static.Scope()),
                static.program_guard(static.Program(), static.Program()),
            ):
                x, y = static.data("x", shape), static.data("y", shape)
                values = self.values(x, y, saved_parameter)
                outputs = [values[index] for index in self.outputs]
                # Otherwise a model might have no file of parameters, or lose an input.
                outputs.append(saved_parameter(np.ones(1, "float32")) * 2)
                inputs = [x, y] if re.search(r"\by\b", " ".join(self.lines)) else [x]
                static.save_inference_model(str(prefix), inputs, outputs, static.Executor())
        finally:
            paddle.disable_static()
        return Path(f"{prefix}.{self.format}"), Path(f"{prefix}.pdiparams")


def as_rapidocr(config):
    config.enable_memory_optim()
    config.switch_ir_optim(True)


def as_paddleocr(config):
    config.enable_mkldnn()
    config.enable_new_ir()
    config.enable_new_executor()
    config.set_optimization_level(3)
    config.enable_memory_optim()


CLIENTS = {
    "default": lambda config: None,
    "RapidOCR": as_rapidocr,
    "PaddleOCR": as_paddleocr,
    "two threads": lambda config: config.set_cpu_math_library_num_threads(2),
}


def configure(files, client="default"):
    config = inference.Config(*map(str, files))
    config.disable_glog_info()
    CLIENTS[client](config)
    return config


def predict(predictor, x, y=None):
    for name in predictor.get_input_names():
        predictor.get_input_handle(name).copy_from_cpu({"x": x, "y": y}[name])
    predictor.run()
    return [
        predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()
    ]
