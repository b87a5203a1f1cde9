"""Draw single lines of a generated model. model.py says what a line is."""

import math
import random

import numpy as np

ACTIVATIONS = (
    *(f"F.{name}(x)" for name in ("relu", "relu", "relu6", "sigmoid", "tanh", "swish", "silu")),
    *(f"F.{name}(x)" for name in ("mish", "hardswish", "hardsigmoid", "gelu", "softplus", "elu")),
    "F.relu6(x * 6)",
    "F.gelu(x, approximate=True)",
    "F.hardsigmoid(x, 0.2, 0.4)",
    "F.leaky_relu(x)",
    "F.leaky_relu(x, 0.3)",
    "F.elu(x, 0.5)",
    "F.softplus(x, beta=2)",
    "F.hardswish(x * 4)",
    "x * F.relu6(x + 3) / 6",
    "x * (x + 3).clip(0, 6) / 6",
    "x * F.sigmoid(x)",
    "x * F.hardsigmoid(x)",
    "x * x",
    "F.prelu(x, w(1))",
    "x.abs()",
    "x.clip(-0.3, 0.6)",
    "x.clip(min=0.1)",
    "x.clip(max=0.2)",
    "(x.abs() + 0.1).sqrt()",
    "x.tanh().exp()",
    "(x.abs() + 0.5).rsqrt()",
    "(x * x + 0.1).log()",
    "(x.abs() + 0.5) ** 1.5",
    "x**3",
    "x.sin() + x.cos()",
    "paddle.where(x > 0, x, x * 0.1)",
    "x * (x >= 0).astype(FLOAT)",
)
# Each is spoilt by joining its constants, or by taking its sums in another order.
CANCELLING = (
    "(1 - F.sigmoid(x * 20) + 1e-8).log()",
    "(1 - (x * 20).tanh() + 1e-7).log()",
    "(F.relu6(x * 20) - 6 - 1e-9) / (6 - F.relu6(x * 20) + 1e-9)",
    "(x.clip(-1, 1) + 1 + 1e-12).sqrt()",
    "x * (x.square().mean(-1, keepdim=True) + 1e-6).rsqrt()",
    "x + 1e4 - 1e4",
    "(x + 300) * 0.5 - 150",
    "x + 200",
    "F.softmax(paddle.where(x > 0, x, x - 1e9))",
)
# They round or choose, so they come first, where the predictor and eager mode have the same bits.
DISCRETE = (
    "F.embedding((x.abs() * 4).astype('int64') % 7, w(7, 1)).squeeze(-1)",
    "F.embedding(x.argmax(-1, False) % 5, w(5, 8), padding_idx=2)",
    "F.one_hot((x.abs() * 2).astype('int32')[..., 0] // 2 % 3, 3).astype(FLOAT)",
    "((x * 8).astype('int32') * 3 - (y * 4).astype('int32') // 2).astype(FLOAT) / 8",
    "(x * 4).floor() / 4",
    "paddle.where(paddle.logical_and(x > y, paddle.logical_not(y < 0)), x, y)",
    "x * ((x * 2).astype('int64') != 0).astype(FLOAT)",
    "x * (x > 1).any(axis=-1, keepdim=True).astype(FLOAT)",
    "x + (x < 0).astype('int64').sum(-1, keepdim=True).astype(FLOAT)",
)
# On both sides of each vector's width.
CHANNELS = (1, 2, 3, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 65)
SIZES = (1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17)
CHANNELS_FIRST = {3: "NCL", 4: "NCHW", 5: "NCDHW"}
CHANNELS_LAST = {3: "NLC", 4: "NHWC", 5: "NDHWC"}


class Layers(random.Random):
    """Draws one line for a tensor of `shape`. Eager mode rejects the lines that make no sense."""

    def __init__(self, seed):
        super().__init__(seed)
        self.share_of_channels_last = self.choice([0] * 8 + [0.5, 1, 1])
        self.other_type = self.choice([None] * 40 + ["float64", "int64"])
        self.shapes = [self.input_shape()]

    def input_shape(self):
        batch, channels = self.one(1, 1, 2, 3), self.choice(CHANNELS)
        rank = self.choice([2, 2, 3, 3, 3, 3, 5] + [4] * 12)
        if self.random() < 0.1:
            # Equal sizes hide a confusion of axes from every check of shapes.
            return [self.one(2, 4, 6)] * rank
        if rank == 4 and self.random() < 0.2:
            # The fast methods pay only on this much.
            channels, sizes = self.one(16, 24, 33, 64), self.choices(range(14, 42), k=2)
        else:
            sizes = self.choices(SIZES[:6] if rank == 5 else SIZES, k=rank - 2)
        if self.share_of_channels_last == 1 or (rank == 3 and self.random() < 0.5):
            return [batch, *sizes, channels]
        return [batch, channels, *sizes]

    @property
    def shape(self):
        return self.shapes[-1]

    def one(self, *choices):
        return self.choice(choices)

    def axis(self):
        return self.randrange(-len(self.shape), len(self.shape))

    def each(self, count, *choices):
        return self.one(self.choice(choices), self.choices(choices, k=count))

    def layout(self):
        """The data format, the number of channels and the number of spatial axes."""
        rank = len(self.shape)
        if self.random() < self.share_of_channels_last:
            return CHANNELS_LAST[rank], self.shape[-1], rank - 2
        return CHANNELS_FIRST[rank], self.shape[1], rank - 2

    def padding(self, axes):
        uneven = self.choices([0, 1], k=2 * axes)
        return self.one(0, 0, 1, 1, self.each(axes, 0, 1, 2), uneven, "SAME", "VALID")

    def activation(self):
        line = self.choice(ACTIVATIONS)
        # A fractional bound makes floats of integers, except in the old format.
        return "x.clip(-1, 2)" if self.other_type == "int64" and "x.clip" in line else line

    def cancelling(self):
        return self.choice(CANCELLING)

    def discrete(self):
        return self.choice(DISCRETE)

    def large_filter(self):
        layout, channels, _ = self.layout()
        kernel = self.one([3, 3], [5, 5], [7, 7], [9, 9], [4, 11])
        dilation = self.one(1, 1, 2, [1, 3])
        padding = self.one("SAME", ((np.array(kernel) - 1) * dilation // 2).tolist())
        out = self.one(16, 17, 24)
        options = f"padding={padding!r}, dilation={dilation}, data_format={layout!r}"
        return f"F.conv2d(x, w{out, channels, *kernel}, w({out}), {options})"

    def shared_weights(self):
        """The same weights under two different scales, or in two layouts."""
        width, channels = self.shape[-1], self.shape[1]
        return self.one(
            "(lambda k, j: (F.relu(x @ k * 2) @ j + x) @ k * 0.5)"
            f"(w{width, 600}, w{600, width})[..., :9]",
            f"(lambda k: paddle.matmul((x @ k).tanh(), k, transpose_y=True))(w{width, 1100})",
            f"(lambda k: F.conv2d(F.conv2d(x, k, None, 1, 2) * w({channels}, 1, 1), k) * 3)"
            f"(w{channels, channels, 5, 5})",
            f"x @ (w{width, 7} * (positive(7) + 1e-5).rsqrt()).t()[1:].t()",
        )

    def recurrent(self):
        mode = self.one("LSTM", "LSTM", "GRU", "RNN_TANH", "RNN_RELU")
        x = "x.flatten(2)" if len(self.shape) > 2 else "x.unsqueeze(-1)"
        settings = f"{mode!r}, {self.one(3, 8, 17)}, {self.one(1, 1, 2)}, {self.one(1, 2)}"
        return f"rnn({x}[:, :, :6].transpose([1, 0, 2]), {settings}, w).transpose([1, 0, 2])"

    def sampling(self):
        grid = f"(x[:, :1, :1, :1].tanh() * 0 + w(1, {self.one(1, 3)}, 5, 2) * 3)"
        return f"F.grid_sample(x, {grid}, align_corners={self.one(True, False)})"

    def convolution(self):
        layout, channels, axes = self.layout()
        groups = self.one(1, 1, 1, 1, 2, 3, channels, channels)
        groups = 1 if channels % groups else groups
        out = self.one(channels, channels, groups * self.choice(CHANNELS if groups < 4 else (1, 2)))
        kernel = self.one(
            *([n] * axes for n in (1, 2, 3, 3, 5)), self.choices([1, 2, 3, 7], k=axes)
        )
        dilation, padding = self.one(1, 1, self.each(axes, 1, 2, 3)), self.padding(axes)
        # Paddle damages its heap when a filter is larger than the padded image.
        sizes = self.shape[1:-1] if layout in CHANNELS_LAST.values() else self.shape[2:]
        reach = (np.array(kernel) - 1) * dilation + 1
        if (
            reach > np.array(sizes) + 2 * (0 if isinstance(padding, str) else np.min(padding))
        ).any():
            padding = self.one("SAME", (reach // 2).tolist())
        options = (
            f"{self.one(None, f'w({out})')}, stride={self.each(axes, 1, 1, 1, 2, 2, 3)}, "
            f"groups={groups}, padding={padding!r}, "
            f"dilation={dilation}, data_format={layout!r}"
        )
        if self.random() < 0.8:
            return f"F.conv{axes}d(x, w{out, channels // groups, *kernel}, {options})"
        extra = self.one("", "", "", ", output_padding=1")
        return f"F.conv{axes}d_transpose(x, w{channels, out // groups, *kernel}, {options}{extra})"

    def plain_convolution(self, out, size, groups=1):
        """It keeps the size of the image."""
        layout, channels, axes = self.layout()
        weight, bias = (out, channels // groups, *[size] * axes), self.one(None, f"w({out})")
        options = f"padding={size // 2}, groups={groups}, data_format={layout!r}"
        return f"F.conv{axes}d(x, w{weight}, {bias}, {options})"

    def same_size_convolution(self):
        channels = self.layout()[1]
        return self.plain_convolution(channels, self.one(1, 3, 3, 5), self.one(1, 1, channels))

    def dense_convolution(self):
        if self.random() < 0.05:
            return f"conv2d_without_algorithm(x, w(4, {self.shape[1]}, 3, 3))"
        return self.plain_convolution(self.choice(CHANNELS), self.one(1, 3, 3))

    def doubling_convolution(self):
        layout, channels, axes = self.layout()
        out = self.choice(CHANNELS[:12])
        weight, bias = (channels, out, *[2] * axes), self.one(None, f"w({out})")
        return f"F.conv{axes}d_transpose(x, w{weight}, {bias}, stride=2, data_format={layout!r})"

    def batch_norm(self):
        layout, channels, _ = self.layout()
        values = f"w({channels}), positive({channels}), w({channels}), w({channels})"
        return f"F.batch_norm(x, {values}, epsilon={self.one(1e-5, 1e-3)}, data_format={layout!r})"

    def normalization(self):
        layout, channels, _ = self.layout()
        affine = f"w({channels}), w({channels})"
        last = self.shape[-self.one(1, 1, 2) :]
        values = self.one("", f", w({math.prod(last)}), w({math.prod(last)})")
        return self.one(
            f"F.layer_norm(x, {last}{values}, epsilon=0.01)",
            f"F.group_norm(x, {self.one(1, 2, channels)}, 0.01, {affine}, data_format={layout!r})",
            f"F.instance_norm(x, None, None, {affine}, eps=0.01)",
            f"F.softmax(x, {self.one(-1, self.axis())})",
            f"F.log_softmax(x, {self.axis()})",
            f"F.prelu(x, w({channels}), data_format={layout!r})",
            f"F.local_response_norm(x, 3, 0.1, data_format={layout!r})",
            "F.dropout(x, 0.3, training=False, mode='downscale_in_infer')",
            "F.dropout(x, 0.3, training=False)",
        )

    def pooling(self):
        layout, _, axes = self.layout()
        kind = self.one("avg", "avg", "max")
        where = f", data_format={layout!r}" if axes > 1 else ""
        if self.random() < 0.25:
            where = where if kind == "avg" else ""
            return f"F.adaptive_{kind}_pool{axes}d(x, {self.each(axes, 1, 1, 2, 3)}{where})"
        exclusive = f", exclusive={self.one(True, False)}" if kind == "avg" else ""
        sizes = self.shape[1:-1] if layout in CHANNELS_LAST.values() else self.shape[2:]
        window = [min(size, self.one(2, 3)) for size in sizes]
        return (
            f"F.{kind}_pool{axes}d(x, {window}, {self.each(axes, 1, 2, 2, 3)}, "
            f"{self.padding(axes)!r}, ceil_mode={self.one(True, False)}{exclusive}{where})"
        )

    def resizing(self):
        layout, _, axes = self.layout()
        modes = {1: ["linear"], 2: ["nearest", "nearest", "bilinear", "bicubic"]}
        mode = self.choice(modes.get(axes, ["nearest", "trilinear"]))
        size = self.one(
            f"scale_factor={self.each(axes, 2, 2, 3, 1.5, 0.5)}",
            f"size={self.choices([3, 8, 11], k=axes)}",
            "size=paddle.shape(x)[2:] * 2",
        )
        corners = mode != "nearest" and self.one(True, False)
        return (
            f"F.interpolate(x, {size}, mode={mode!r}, align_corners={corners}, "
            f"align_mode={self.one(0, 1)}, data_format={layout.replace('L', 'W')!r})"
        )

    def border(self):
        layout, _, axes = self.layout()
        widths = self.choices([0, 1, 2], k=2 * self.one(axes, axes, axes + 2))
        mode = self.one("constant", "constant", "reflect", "replicate", "circular")
        return f"F.pad(x, {widths}, {mode!r}, {self.one(0.0, 0.5)}, data_format={layout!r})"

    def operand(self):
        """Something that broadcasts with x, in either direction."""
        some = tuple(self.one(size, 1) for size in self.shape)
        per_channel = (1, self.shape[1], *[1] * (len(self.shape) - 2))
        larger = tuple(3 if size == 1 else size for size in self.shape)
        shapes = (
            some,
            some[self.axis() :],
            per_channel,
            per_channel[1:],
            larger,
            (2, *some),
            (1,),
            (),
        )
        if self.random() < 0.35:
            return self.one(self.earlier(), self.earlier(), self.earlier(), "y")
        return self.one(
            *(f"w{self.choice(shapes)}", f"w{self.choice(shapes)}", f"w({self.shape[-1]})"),
            f"x.mean({self.axis()}, keepdim=True)",
        )

    def earlier(self):
        """After a change of type the input is not used again: only eager mode can mix types."""
        return f"t[{self.randrange(bool(self.other_type), len(self.shapes))}]"

    def alike(self):
        places = range(bool(self.other_type), len(self.shapes))
        return f"t[{self.choice([i for i in places if self.shapes[i] == self.shape])}]"

    def arithmetic(self):
        other = self.operand()
        return self.one(
            *(f"x + {other}", f"x + {other}", f"{other} + x", f"x - {other}", f"{other} - x"),
            *(f"x * {other}", f"{other} * x", f"x / ({other}.abs() + 1)"),
            *(f"paddle.maximum(x, {other})", f"paddle.minimum({other}, x)"),
        )

    def shortcut(self):
        """Use an earlier value of this shape again, which nothing must have overwritten."""
        alike = [index for index, shape in enumerate(self.shapes[:-1]) if shape == self.shape]
        return self.one("x + t[{}]", "t[{}] + x", "x * t[{}]").format(self.choice(alike))

    def addition(self):
        return self.one("x + {}", "{} + x").format(self.operand())

    def scaling(self):
        return self.one(
            *("w(1) * x + w(1)", "w(1) * x + w(1)", "x * w(1)", "x - w(1)"),
            *("x * 0.5", "x / 3", "x + 1", "-x", "1 - x", "paddle.scale(x, 2.0, 0.5)"),
            "paddle.scale(x, 2.0, 0.5, bias_after_scale=False)",
        )

    def product(self):
        inner, out = self.shape[-1], self.one(self.shape[-1], self.choice(CHANNELS))
        return self.one(
            f"F.linear(x, w{inner, out}, w({out}))",
            f"F.linear(x, w{inner, out}, w({out}))",
            f"fc(x, w{inner, out}, w({out}))",
            f"x @ w{inner, out}",
            f"x @ w({inner})",
            f"x @ w{*self.shape[:-2], inner, out}",
            f"w{out, self.shape[-2]} @ x",
            f"paddle.matmul(x, w{out, inner}, transpose_y=True)",
            f"paddle.matmul(x, {self.alike()}, transpose_{self.one('x', 'y')}=True)",
            f"{self.alike()}.transpose({[*range(len(self.shape) - 2), -1, -2]}) @ x",
        )

    def transposition(self):
        rank = len(self.shape)
        rest = list(range(rank))
        orders = (
            [0, *rest[2:], 1],
            [0, rank - 1, *rest[1:-1]],
            [0, 2, 1, *rest[3:]],
            self.sample(rest, rank),
        )
        return f"x.transpose({self.choice(orders)})"

    def reshaping(self):
        return self.one(
            *("x.reshape([0, -1])", "x.reshape([0, 0, -1])", "x.reshape([0, 0, 2, -1])"),
            f"x.reshape({[-1, *self.sample(self.shape[1:], len(self.shape) - 1)]})",
            "x.reshape([paddle.shape(x)[0], -1, paddle.shape(x)[-1]])",
            "x.reshape([paddle.shape(x)[0] * paddle.shape(x)[1], -1])",
            f"x.reshape(paddle.shape({self.earlier()}))",
            *(f"x.flatten({self.axis()})", f"x.unsqueeze({self.axis()})"),
            *(f"x.squeeze({self.axis()})", "x.squeeze()"),
        )

    def reduction(self):
        axes = self.one(self.axis(), self.axis(), [-2, -1], None)
        return f"x.{self.one('mean', 'sum', 'max', 'min')}({axes}, keepdim={self.one(True, False)})"

    def joining(self):
        parts = f"[x, {self.earlier()}]"
        return self.one(
            f"paddle.concat({parts}, {self.one(1, self.axis())})",
            f"paddle.stack({parts}, {self.axis()})",
            f"paddle.add_n({parts})",
        )

    def part(self):
        return self.one(
            *("x[:, 1:]", "x[..., :-1]", "x[:, 0]", "x[-1]", "x[..., ::2]", "x[:, -3:100]"),
            f"x.split(2, {self.axis()})[{self.one(0, 1)}]",
            f"x.split([1, -1], {self.axis()})[{self.one(0, 1)}]",
            f"x.expand({[2, *[-1] * len(self.shape)]})",
            "x.astype('float64').astype(FLOAT)",
            f"x.tile({self.choices([1, 2], k=2)})",
            "paddle.gather(x, paddle.arange(0, paddle.shape(x)[1], 2), 1)",
            "x[:, : (paddle.shape(x)[1] + 1) // 2]",
            "x + paddle.ones_like(x) * paddle.shape(x)[0].astype(FLOAT)",
        )

    def branches(self):
        branches = (self.same_size_convolution() for _ in range(self.one(1, 2, 3)))
        return f"paddle.concat([{', '.join(branches)}], {self.one(1, 1, self.axis())})"

    def shuffle(self):
        _, channels, height, width = self.shape
        order = self.one([0, 2, 1, 3, 4], [0, 2, 1, 3, 4], [0, 2, 1, 4, 3])
        return (
            f"x.reshape({[self.one(0, -1), 2, channels // 2, height, width]}).transpose({order})"
            f".reshape({[self.one(0, -1), channels, height, width]})"
        )
