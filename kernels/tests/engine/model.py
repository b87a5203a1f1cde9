"""A model as a few lines of Python, each of which computes a new `x`.

The same lines run in eager mode and build the saved program, so a failure can be pasted into a
test. In them, `w(...)` is a parameter of that shape, `positive(...)` is one above zero, `t[i]` is
the input of line i, and `y` is a second input with the shape of the first.
FLOAT is the type of those two.
"""

import functools
import itertools
import json
import math
import re
import zlib
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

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
    return old_format.fc(x, weight, bias) if is_old_format() else x @ weight + bias


def is_old_format():
    return not (paddle.in_dynamic_mode() or paddle.framework.in_pir_mode())


def rnn(x, mode, size, layers, directions, w):
    """The operator behind nn.LSTM and its kin, on [time, batch, features]. All outputs count."""
    rows, cells = size * {"LSTM": 4, "GRU": 3}.get(mode, 1), layers * directions
    widths = [x.shape[-1] if cell < directions else directions * size for cell in range(cells)]
    weights = [w(rows, columns) for width in widths for columns in (width, size)]
    weights += [w(rows) for _ in range(2 * cells)]
    start = (x[:1, :, :1] * w(cells, 1, size)).tanh()
    states = [start, start * 2][: 1 + (mode == "LSTM")]
    settings = (0.0, directions == 2, x.shape[-1], size, layers, mode, 0, True)
    if is_old_format():
        out, finals = old_format.rnn(x, states, weights, *settings)
    else:
        out, _, finals = paddle._C_ops.rnn(
            x, states, weights, None, paddle.zeros([1], "uint8"), *settings
        )[:3]
    return paddle.concat([out[:, :, -size:], *finals]) + out[:1, :, :size]


def conv2d_without_algorithm(x, weight):
    """Some converters wrote this, and Paddle then uses the explicit padding."""
    settings = {"strides": [1, 1], "paddings": [1, 1], "padding_algorithm": "NOTSET"}
    if is_old_format():
        return old_format.operator("conv2d", {"Input": x, "Filter": weight}, "Output", **settings)
    return paddle._C_ops.conv2d(x, weight, *settings.values(), [1, 1], 1, "NCHW")


def evaluate(line, earlier, y, parameter=paddle.to_tensor):
    """A line's parameters depend on its text alone, so they stay when other lines are cut."""
    values, x = np.random.default_rng(zlib.crc32(line.encode())), earlier[-1]

    def like_x(array):
        result = parameter(np.array(array, "float32"))
        if result.dtype == x.dtype:
            return result
        return (result if x.is_floating_point() else result * 3).astype(x.dtype)

    def w(*shape):
        terms = shape[0] if len(shape) == 2 else math.prod(shape[1:])
        return like_x(values.normal(0, max(terms, 1) ** -0.5, shape))

    def positive(*shape):
        return like_x(values.uniform(0.5, 2, shape))

    names = {"paddle": paddle, "F": paddle.nn.functional, "w": w, "positive": positive}
    names |= {"loop": loop, "branch": branch, "fc": fc, "t": earlier, "x": x, "y": y}
    names |= {
        "rnn": rnn,
        "conv2d_without_algorithm": conv2d_without_algorithm,
        "FLOAT": earlier[0].dtype,
    }
    return eval(compiled(line), names)


def saved_parameter(value):
    result = paddle.create_parameter(value.shape, "float32")
    static.global_scope().var(result.name).get_tensor().set(value, paddle.CPUPlace())
    return result


def fuse_products(program):
    """Join each product and its bias into an `fc`, as Paddle's own pass does before it saves."""
    document = json.loads(program.read_text())
    block = document["program"]["regions"][0]["blocks"][0]
    shapes = {op["O"]["%"]: op["O"]["TT"]["D"][1] for op in block["ops"] if op["#"] == "p"}
    mentions = Counter(re.findall(r'"%": ?(\d+)', program.read_text()))
    for product, add in itertools.pairwise(list(block["ops"])):
        if (product["#"], add["#"]) != ("1.matmul", "1.add") or any(
            a["AT"]["D"] is True for a in product["A"]
        ):
            continue
        (middle,), weight, bias = product["O"], product["I"][1], add["I"][1]
        dtype, shape = middle["TT"]["D"][:2]
        fits = len(shapes.get(weight["%"], ())) == 2 and shapes.get(bias["%"]) == shape[-1:]
        alone = add["I"][0]["%"] == middle["%"] and mentions[str(middle["%"])] == 2
        if fits and alone and len(shape) > 1 and dtype["#"] == "0.t_f32":
            settings = {"in_num_col_dims": ("i32", len(shape) - 1), "activation_type": ("str", "")}
            settings["padding_weights"] = "bool", False
            attributes = [
                {"N": n, "AT": {"#": f"0.a_{t}", "D": v}} for n, (t, v) in settings.items()
            ]
            add.update({"#": "1.fc", "A": attributes, "I": [*product["I"], bias]})
            block["ops"].remove(product)
    program.write_text(json.dumps(document))


@dataclass
class Model:
    shape: list
    lines: list
    dynamic_axes: list = ()
    outputs: tuple = (-1,)
    format: str = "json"
    # Whose settings the predictor gets: a key of CLIENTS.
    client: str = "default"
    # Whether JSON holds fused operators, and a .pdmodel the idle attributes of Paddle 2.
    is_fused: bool = False

    def values(self, x, y, parameter=paddle.to_tensor):
        earlier = [x]
        for line in self.lines:
            earlier.append(evaluate(line, earlier, y, parameter))
        return earlier

    def exact_values(self, pair):
        def double(array):
            return paddle.to_tensor(array.astype("float64"))

        earlier = [double(pair[0])]
        for line in self.lines:
            value = evaluate(line, earlier, double(pair[1]), double)
            # A function of integers gives float32, which would last for all later lines.
            earlier.append(value.astype("float64") if value.dtype == paddle.float32 else value)
        return [value.numpy() for value in earlier]

    def nudged_outputs(self, pair, seed, precision="float32"):
        """Each weight, input and line's result is moved by up to a unit in its last place."""
        chance = np.random.default_rng(seed)

        def nudged(array):
            if array.dtype == "float32":
                array = array * (
                    1 + chance.integers(-1, 2, array.shape) * float(np.finfo(precision).eps)
                )
                array = np.asarray(array, "float32")
            return paddle.to_tensor(array)

        earlier = [paddle.to_tensor(pair[0])]
        for line in self.lines:
            earlier.append(
                nudged(evaluate(line, earlier, paddle.to_tensor(pair[1]), nudged).numpy())
            )
        return [earlier[index].numpy() for index in self.outputs]

    def save(self, prefix):
        """Return the program's file and the parameters' file."""
        shape = [-1 if axis in self.dynamic_axes else n for axis, n in enumerate(self.shape)]
        paddle.enable_static()
        try:
            with (
                old_format.building() if self.format == "pdmodel" else nullcontext(),
                # Each operator would record its call stack, which takes most of the time.
                patch("traceback.extract_stack", lambda *_, **__: []),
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
        program = Path(f"{prefix}.{self.format}")
        if self.is_fused:
            (fuse_products if self.format == "json" else old_format.add_idle_attributes)(program)
        return program, Path(f"{prefix}.pdiparams")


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
