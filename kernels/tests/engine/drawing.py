"""Draw a whole model from a seed, and the inputs to try it on."""

import numpy as np
import paddle
from blocks import Blocks
from model import CLIENTS, FORMATS, Model, evaluate

LARGEST_TENSOR, LARGEST_VALUE = 120_000, 1e3
# What these make of a NaN or an infinity depends, in Paddle, on its place in a vector.
ARBITRARY_WHEN_NOT_FINITE = ("softmax", "astype", "sqrt", "rnn", "max_pool3d", "argmax", "**")


def is_sound(value):
    return (
        0 < value.size < LARGEST_TENSOR
        and value.ndim < 6
        and abs(value.numpy()).max() < LARGEST_VALUE
    )


def draw_model(seed):
    draw = Blocks(seed)
    x, y = map(paddle.to_tensor, noise(draw.shape, seed))
    values, lines = [x], []

    def add(kind):
        for _ in range(3):
            try:
                value = evaluate(line := kind(), values, y)
            except Exception:
                # This line makes no sense for this shape.
                continue
            if is_sound(value):
                values.append(value)
                lines.append(line)
                draw.shapes.append(list(value.shape))
                return

    # Rounding comes first, where the predictor and eager mode still have the very same numbers.
    if draw.other_type:
        add(lambda: f"(x * 4).astype({draw.other_type!r})")
    elif draw.random() < 0.1:
        add(draw.discrete)
    for block in draw.blocks():
        try:
            for kind in block():
                add(kind)
        except (LookupError, ValueError):
            # This block has no form for this rank.
            continue
    if not lines:
        add(draw.activation)
    model = Model(draw.shapes[0], lines, draw.dynamic_axes())
    # A saved program assumes that squeeze removes a dynamic axis, and builds later lines on that.
    if any(".squeeze(" in line for line in lines[:-1]):
        model.dynamic_axes = []
    # A value that is also an output must survive the fusion of the operators around it.
    if len(lines) > 1 and draw.random() < 0.25:
        model.outputs = (-1, draw.randrange(1, len(lines)))
    model.format, model.client = FORMATS[seed % 2], draw.choice(["default", *CLIENTS])
    model.is_fused = draw.random() < 0.3
    # Paddle itself refuses RapidOCR's settings for JSON.
    if (model.format, model.client) == ("json", "RapidOCR"):
        model.client = "default"
    return model


def noise(shape, seed):
    return np.random.default_rng(seed).standard_normal([2, *shape], "float32")


def inputs(model, seed):
    """Yield a name and a pair of inputs for each run. One predictor gets them all, in turn."""
    chance = np.random.default_rng(seed)
    yield "plain", noise(model.shape, seed)
    if model.dynamic_axes:
        shape = [
            n + chance.integers(4) * (a in model.dynamic_axes) for a, n in enumerate(model.shape)
        ]
        yield "larger", noise(shape, seed)
        if seed % 3 == 0:
            yield "empty", noise([0, *model.shape[1:]], seed)
    if seed % 5 < 2 and not any(word in str(model.lines) for word in ARBITRARY_WHEN_NOT_FINITE):
        pair = noise(model.shape, seed)
        odd = chance.choice([np.nan, np.inf, -np.inf])
        pair[0].flat[chance.integers(pair[0].size)] = odd
        yield str(odd), pair
    # A value that marks missing data must not spoil the outputs that do not depend on it.
    if seed % 5 == 2 and "astype" not in str(model.lines):
        pair = noise(model.shape, seed)
        pair[0].flat[chance.integers(pair[0].size)] = chance.choice([-9999, 1e12])
        yield "fill value", pair
    yield "again", noise(model.shape, seed + 1)
