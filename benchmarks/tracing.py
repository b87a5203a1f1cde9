"""Write the traces that the riscv64 suite replays. This module needs Paddle, and not the driver.

tracing TRACE SUBJECT    write the trace of a saved model, or of single operators on a dtype
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from traces.operator_trace import (  # type: ignore[import-not-found]
    AVERAGE_WITHOUT_PADDING,
    MAX,
    Trace,
    Value,
    new_trace,
)

from . import ELEMENTWISE_NAMES, SLEEF_NAMES
from .saved_model import SavedModel

# These only name memory, or hold an attribute.
BOOKKEEPING = (
    "parameter",
    "data",
    "fetch",
    "full",
    "full_int_array",
    "combine",
    "reshape",
    "flatten",
)


def plain_name(name: str) -> str:
    """pd_op.add_ is the in-place form of add."""
    return name.partition(".")[2].rstrip("_")


class Translator:
    """Turns the operators of a Paddle program into those of a trace."""

    def __init__(self, trace: Trace, x: Any) -> None:
        self.trace, self.x = trace, x
        self.values: dict[int, Value] = {}

    def add(self, op: Any, in_place: bool = False) -> None:
        name, operands = plain_name(op.name()), op.operands_source()
        if name == "combine" or name.startswith("full"):
            return
        if name == "concat":
            operands = operands[0].get_defining_op().operands_source()
        inputs = [self.values[v.id] for v in operands if v.initialized() and v.id in self.values]
        if name == "fetch":
            self.trace.output(*inputs)
            return
        if name == "parameter":
            variable = paddle.static.global_scope().find_var(op.attrs()["parameter_name"])
            value = self.trace.constant(np.array(variable.get_tensor()))
        elif name == "data":
            value = self.trace.constant(self.x)
        elif name == "pool2d":
            value = self.pool(op, inputs[0])
        else:
            if name == "layer_norm":
                # The mean and the variance of each row are written to these.
                inputs += [self.trace.constant(np.zeros(inputs[0].shape[:-1], "f")) for _ in "mv"]
            renamed = {"flatten": "reshape", "nearest_interp": "resize_nearest"}.get(name, name)
            numbers = attributes(name, op, inputs)
            value = self.trace.compute(renamed, op.result(0).shape, inputs, numbers, in_place)
        self.values[op.result(0).id] = value

    def pool(self, op: Any, x: Value) -> Value:
        given, shape = op.attrs(), op.result(0).shape

        def as_planes(sizes: Any) -> Any:
            return sizes if given["data_format"] == "NHWC" else (sizes[0] * sizes[1], *sizes[2:], 1)

        x = self.trace.compute("reshape", as_planes(x.shape), [x])
        # The models' adaptive pools are global.
        kernel = x.shape[1:3] if given["adaptive"] else operand(op, 1)
        kind = MAX if given["pooling_type"] == "max" else AVERAGE_WITHOUT_PADDING
        numbers = [kind, *kernel, *given["strides"], *given["paddings"], 1, 1]
        pooled = self.trace.compute("pool", as_planes(shape), [x], numbers)
        return self.trace.compute("reshape", shape, [pooled])


def operand(op: Any, place: int) -> Any:
    """The value of an operand that is a constant of the program."""
    return op.operand_source(place).get_defining_op().attrs()["value"]


def attributes(name: str, op: Any, inputs: list[Value]) -> Any:
    given = op.attrs()
    match name:
        case "conv2d" | "depthwise_conv2d" | "conv2d_transpose":
            window = (inputs[1].shape[2:], given["strides"], given["paddings"], given["dilations"])
            return [given["groups"], *(number for pair in window for number in pair)]
        case "batch_norm" | "layer_norm":
            return [given["epsilon"]]
        case "nearest_interp":
            return [*(1 / scale for scale in given["scale"]), given["align_corners"]]
        case "hardsigmoid":
            return [given["slope"], given["offset"]]
        case "scale":
            return [operand(op, 1), given["bias"]]
        case "dropout":
            return [1, 0]
        case "concat":
            return [operand(op, 1)]
        case "matmul":
            return [given["transpose_y"]]
        case "transpose":
            return given["perm"]
    return [0, 0]


def run_predictor(model: SavedModel) -> tuple[Any, list[str]]:
    """Return the output, and the operators that ran."""
    predictor = paddle.inference.create_predictor(model.config(onednn=False))
    # The hook is called for each output of an operator, with a label like pd_op.relu_:2.
    labels: list[str] = []
    predictor.register_output_hook(lambda label, *_: labels.append(label))
    (output,) = predictor.run([paddle.to_tensor(model.x)])
    names = [label.partition(":")[0] for label in dict.fromkeys(labels)]
    return output.numpy(), [name for name in names if plain_name(name) not in BOOKKEEPING]


def write_model(model: SavedModel, folder: Path) -> None:
    """The predictor tells which operators ran, and the saved program has their attributes."""
    output, ran = run_predictor(model)
    with paddle.pir_utils.IrGuard(), new_trace(folder) as trace:
        path = str(model.path)
        program = paddle.static.load_inference_model(path, paddle.static.Executor())[0]
        # This is the one pass of the predictor's that adds operators.
        passes = paddle.pir.PassManager()
        passes.add_pass("transfer_layout_pass", {})
        passes.run(program)
        translator = Translator(trace, model.x)
        for op in program.global_block().ops:
            name = plain_name(op.name())
            if name in BOOKKEEPING:
                translator.add(op)
                continue
            if not ran or plain_name(ran[0]) != name:
                raise SystemExit(f"{model.name}: the predictor ran {ran[:1]} in place of {name}")
            # batch_norm_ updates its statistics in place, and not its input.
            translator.add(op, in_place=ran.pop(0).endswith("_") and name != "batch_norm")
    if ran:
        raise SystemExit(f"{model.name}: the predictor also ran {ran}")
    np.save(folder / "expected.npy", output)


def write_elementwise(folder: Path, dtype: str, names: tuple[str, ...]) -> None:
    x = ((np.arange(4096) * 37 % 4096 - 2047.5) / 256).astype(dtype)
    parameters = {"pow": (1.7, 0), "cube": (3, 0), "scale": (0.75, 0)}
    with new_trace(folder) as trace:
        # Only the second round counts. The first binds symbols.
        for name in 2 * names:
            first = abs(x) if name in ("log", "pow", "tensor_pow") else x
            shape = (16, 256) if name == "softmax" else x.shape
            inputs = [trace.constant(values.reshape(shape)) for values in (first, x)]
            trace.output(trace.compute(name, shape, inputs, parameters.get(name, (0, 0))))


def write(folder: Path, subject: str) -> None:
    """The subject is a saved model, or a dtype for single operators."""
    if Path(subject).is_absolute():
        write_model(SavedModel(Path(subject)), folder)
    else:
        names = SLEEF_NAMES if subject.startswith("SLEEF") else ELEMENTWISE_NAMES
        write_elementwise(folder, subject.split()[-1], names)


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2])
