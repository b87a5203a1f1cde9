"""predictor_agreement.py FIRST COUNT: compare predictors with eager mode on generated models.

Each disagreement is cut down to the lines that it needs, and printed with its seed.
"""

import ctypes
import dataclasses
import multiprocessing
import os
import sys
import warnings
from collections import Counter

import numpy as np
import paddle
from paddle import inference
from predictor_models import Draw

SECONDS_FOR_A_MODEL = 60
M_PERTURB = -6


@dataclasses.dataclass
class Model:
    shape: list
    lines: list
    dynamic_axes: list = ()
    outputs: tuple = (-1,)
    as_paddleocr: bool = False

    def compute(self, x, parameter=paddle.to_tensor):
        values = np.random.default_rng(100)

        def like_x(array):
            result = parameter(np.array(array, "float32"))
            return result if result.dtype == t[-1].dtype else (result * 3).astype(t[-1].dtype)

        def w(*shape):
            return like_x(values.normal(0, np.prod(shape[1:]) ** -0.25, shape))

        def positive(*shape):
            return like_x(values.uniform(0.5, 2, shape))

        t = [x]
        names = {"paddle": paddle, "F": paddle.nn.functional, "w": w, "positive": positive, "t": t}
        for line in self.lines:
            t.append(eval(line, names, {"x": t[-1]}))
        return [t[index] for index in self.outputs]

    def eager(self, shape, seed=0):
        """An input and its outputs, or None if eager mode has no sound answer."""
        x = np.random.default_rng(seed).standard_normal(shape).astype("float32")
        try:
            outputs = [output.numpy() for output in self.compute(paddle.to_tensor(x))]
        except Exception:
            return None
        is_sound = all(0 < y.size < 20_000 and y.ndim < 6 and abs(y).max() < 1e4 for y in outputs)
        return (x, outputs) if is_sound else None

    def save(self, name):
        def parameter(value):
            result = paddle.create_parameter(value.shape, "float32")
            paddle.static.global_scope().var(result.name).get_tensor().set(value, paddle.CPUPlace())
            return result

        shape = [-1 if axis in self.dynamic_axes else n for axis, n in enumerate(self.shape)]
        paddle.enable_static()
        try:
            with (
                paddle.static.scope_guard(paddle.static.Scope()),
                paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()),
            ):
                x = paddle.static.data("x", shape)
                outputs = self.compute(x, parameter)
                # A model without parameters would have no file for them.
                outputs.append(parameter(np.ones(1, "float32")) * 2)
                paddle.static.save_inference_model(name, [x], outputs, paddle.static.Executor())
        finally:
            paddle.disable_static()


def generate(seed):
    draw = Draw(seed)
    model = Model(draw.shape, [], draw.dynamic_axes())
    # Rounding comes first, where the predictor and eager mode still have the very same numbers.
    if draw.other_type:
        model.lines.append(f"(x * 4).astype({draw.other_type!r})")
        draw.shapes.append(draw.shape)
    runs = draw.one(1, 2, 2, 3, 4)
    while runs > 0 or not model.lines:
        runs -= 1
        for kind in draw.kinds():
            for _ in range(3):
                try:
                    line = kind()
                except (LookupError, ValueError):
                    break  # This kind of line has no form for this rank.
                if sample := Model(model.shape, [*model.lines, line]).eager(model.shape):
                    model.lines.append(line)
                    draw.shapes.append(list(sample[1][0].shape))
                    break
        if not draw.shape:
            break
    # Where sizes are dynamic, nothing tells a broadcast from a sum of equal shapes, which oneDNN
    # must be left to fuse. docs/users.md lists this limit.
    # A saved program also assumes that squeeze removes a dynamic axis.
    if draw.broadcasts_earlier_value or any(".squeeze(" in line for line in model.lines):
        model.dynamic_axes = []
    model.as_paddleocr = seed % 4 == 0
    # A value that is also an output must survive the fusion of the operators around it.
    if len(model.lines) > 1 and draw.random() < 0.15:
        model.outputs = (-1, draw.randrange(1, len(model.lines)))
    return model


def disagreement(model):
    """How the default predictor differs from eager mode: "" if in no way, None if unjudged."""
    other_shape = [n + 2 * (axis in model.dynamic_axes) for axis, n in enumerate(model.shape)]
    shapes = (model.shape, other_shape, model.shape)
    samples = [model.eager(shape, seed) for seed, shape in enumerate(shapes)]
    if not samples[0]:
        return None
    try:
        model.save("model")
    except Exception:
        return None
    suffix = "json" if paddle.framework.use_pir_api() else "pdmodel"
    config = inference.Config(f"model.{suffix}", "model.pdiparams")
    config.disable_glog_info()
    if model.as_paddleocr:
        config.enable_mkldnn()
        config.enable_new_ir()
        config.enable_new_executor()
        config.set_optimization_level(3)
        config.enable_memory_optim()
    try:
        predictor = inference.create_predictor(config)
        for x, outputs in filter(None, samples):
            predictor.get_input_handle("x").copy_from_cpu(x)
            predictor.run()
            for name, expected in zip(predictor.get_output_names(), outputs, strict=False):
                got = predictor.get_output_handle(name).copy_to_cpu()
                if got.shape != expected.shape:
                    return f"shape {got.shape}, not {expected.shape}"
                if not abs(got - expected).max() <= 2e-4 * max(1, abs(expected).max()):
                    return f"values differ by {abs(got - expected).max():.2g}"
    except Exception as error:
        return "error: " + " ".join(str(error).split("Error Message Summary")[-1].split())[:200]
    return ""


class Worker:
    """Calls functions in a child process, which is replaced whenever a call goes wrong."""

    process = None

    def serve(self, connection):
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A kernel that writes nothing could pass on memory where eager mode left the right answer.
        ctypes.CDLL(None).mallopt(M_PERTURB, 0x80)
        while True:
            function, argument = connection.recv()
            connection.send(function(argument))

    def call(self, function, argument):
        if not self.process:
            self.connection, theirs = multiprocessing.Pipe()
            fork = multiprocessing.get_context("fork")
            self.process = fork.Process(target=self.serve, args=[theirs], daemon=True)
            self.process.start()
            theirs.close()
        self.connection.send((function, argument))
        try:
            result = self.connection.recv() if self.connection.poll(SECONDS_FOR_A_MODEL) else "hang"
        except EOFError:
            result = "crash"
        if result and isinstance(result, str):
            self.process.kill()
            self.process = None
        return result


def simpler(model):
    if len(model.outputs) > 1:
        yield dataclasses.replace(model, outputs=(-1,))
    if model.dynamic_axes:
        yield dataclasses.replace(model, dynamic_axes=[])
    for index in reversed(range(len(model.lines))):
        if len(model.lines) > max(model.outputs) + 1:
            yield dataclasses.replace(model, lines=model.lines[:index] + model.lines[index + 1 :])


def smallest(model, fault, worker):
    for candidate in simpler(model):
        if candidate.lines and (found := worker.call(disagreement, candidate)):
            return smallest(candidate, found, worker)
    return model, fault


def main(first, count):
    warnings.simplefilter("ignore")
    # Its handler can deadlock on a damaged heap.
    paddle.disable_signal_handler()
    worker, tally = Worker(), Counter()
    for seed in range(first, first + count):
        model = worker.call(generate, seed)
        # Eager mode itself crashes on some senseless lines.
        fault = worker.call(disagreement, model) if isinstance(model, Model) else None
        tally["unjudged" if fault is None else "disagree" if fault else "agree"] += 1
        if fault:
            print(seed, *reversed(smallest(model, fault, worker)), sep="\n  ", flush=True)
    print(*(f"{tally[name]} {name}" for name in ("agree", "disagree", "unjudged")), sep=", ")
    print("done")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
