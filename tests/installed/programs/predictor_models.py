"""Seeded small models over the operators and attributes that oneDNN's passes touch.

A model is a few lines of Python, each of which computes a new `x`. The same lines run in eager
mode and build the saved program, and a failure can be pasted into a test. In them, `w(...)` is a
parameter of that shape, `positive(...)` is one above zero, and `t[i]` is the input of line i.
"""

import math
import random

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
    "F.softplus(x, threshold=1)",
    "F.softplus(x, threshold=float('inf'))",
    "F.prelu(x, w(1))",
    "x.abs()",
    "x.clip(-0.3, 0.6)",
    "x.clip(min=0.1)",
    "x.clip(max=0.2)",
    "(x.abs() + 0.1).sqrt()",
    "x.tanh().exp()",
)
CHANNELS_FIRST = {3: "NCL", 4: "NCHW", 5: "NCDHW"}
CHANNELS_LAST = {3: "NLC", 4: "NHWC", 5: "NDHWC"}


class Draw(random.Random):
    """Draws one line for a tensor of `shape`. Eager mode rejects the lines that make no sense."""

    def __init__(self, seed):
        super().__init__(seed)
        self.share_of_channels_last = self.choice([0] * 12 + [0.5, 1, 1])
        self.broadcasts_earlier_value = False
        self.other_type = self.choice([None] * 17 + ["float64", "int64", "int32"])
        rank = self.choice([2, 3, 3, 4, 4, 4, 4, 4, 4, 5])
        # Equal sizes hide a confusion of axes from Paddle's own checks.
        sizes = self.choice([(4,), (8,), (1, 3, 4, 6), (3, 5, 6, 7, 8), (4, 6, 8, 9, 16)])
        self.shapes = [[self.choice([1, 2, sizes[0]]), *self.choices(sizes, k=rank - 1)]]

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
        return self.one(0, 0, 1, self.each(axes, 0, 1), uneven, "SAME", "VALID")

    def activation(self):
        return self.choice(ACTIVATIONS)

    def convolution(self):
        layout, channels, axes = self.layout()
        groups = self.one(1, 1, 1, 2, channels)
        out = self.one(channels, channels, groups, groups * 4)
        kernel = self.one([1] * axes, [3] * axes, self.choices([1, 2, 3], k=axes))
        # oneDNN can crash on dilating a window of one element over a single element.
        dilation = 1 if 1 in self.shape[1:] else self.each(axes, 1, 1, 1, 2)
        options = (
            f"{self.one(None, f'w({out})')}, stride={self.each(axes, 1, 1, 2)}, groups={groups}, "
            f"padding={self.padding(axes)!r}, dilation={dilation}, "
            f"data_format={layout!r}"
        )
        if self.random() < 0.75:
            return f"F.conv{axes}d(x, w{out, channels // groups, *kernel}, {options})"
        extra = self.one("", "", "", ", output_padding=1")
        return f"F.conv{axes}d_transpose(x, w{channels, out // groups, *kernel}, {options}{extra})"

    def same_size_convolution(self):
        layout, channels, axes = self.layout()
        weight, bias = (channels, channels, *[1] * axes), self.one(None, f"w({channels})")
        return f"F.conv{axes}d(x, w{weight}, {bias}, data_format={layout!r})"

    def batch_norm(self):
        layout, channels, _ = self.layout()
        values = f"w({channels}), positive({channels}), w({channels}), w({channels})"
        return f"F.batch_norm(x, {values}, epsilon={self.one(1e-5, 0.1)}, data_format={layout!r})"

    def normalization(self):
        layout, channels, _ = self.layout()
        last = self.shape[-self.one(1, 1, 2) :]
        values = self.one("", f", w({math.prod(last)}), w({math.prod(last)})")
        return self.one(
            f"F.layer_norm(x, {last}{values}, epsilon=0.01)",
            f"F.softmax(x, {self.axis()})",
            # Eager mode cuts its results off at -64, and oneDNN does not.
            f"F.log_softmax(x.clip(-20, 20), {self.axis()})",
            f"F.prelu(x, w({channels}), data_format={layout!r})",
            f"F.local_response_norm(x, 3, 0.1, data_format={layout!r})",
            "F.dropout(x, 0.3, training=False, mode='downscale_in_infer')",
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
        shapes = (some, some[self.axis() :], per_channel, per_channel[1:], larger, (2, *some), ())
        if self.random() < 0.35:
            index = self.earlier_index()
            self.broadcasts_earlier_value |= self.shapes[index] != self.shape
            return f"t[{index}]"
        return self.one(
            *(f"w{self.choice(shapes)}", f"w{self.choice(shapes)}", f"w({self.shape[-1]})"),
            f"x.mean({self.axis()}, keepdim=True)",
        )

    def earlier_index(self):
        """After a change of type the input is not used again: only eager mode can mix types."""
        return self.randrange(bool(self.other_type), len(self.shapes))

    def earlier(self):
        return f"t[{self.earlier_index()}]"

    def arithmetic(self):
        other = self.operand()
        return self.one(
            *(f"x + {other}", f"x + {other}", f"{other} + x", f"x - {other}", f"{other} - x"),
            *(f"x * {other}", f"{other} * x", f"x / ({other}.abs() + 1)"),
        )

    def shortcut(self):
        """Use the last line's input again, which that line must not have overwritten."""
        self.broadcasts_earlier_value |= self.shapes[-2] != self.shape
        return f"x {self.one('+', '*')} t[-2]"

    def addition(self):
        return self.one("x + {}", "{} + x").format(self.operand())

    def scaling(self):
        return self.one(
            *("x * 0.5", "x / 3", "x + 1", "-x", "1 - x", "paddle.scale(x, 2.0, 0.5)"),
            "paddle.scale(x, 2.0, 0.5, bias_after_scale=False)",
        )

    def product(self):
        inner, out = self.shape[-1], self.one(self.shape[-1], 1, 5)
        return self.one(
            f"F.linear(x, w{inner, out}, w({out}))",
            f"x @ w{inner, out}",
            f"x @ w({inner})",
            f"x @ w{*self.shape[:-2], inner, out}",
            f"w{out, self.shape[-2]} @ x",
            f"paddle.matmul(x, w{out, inner}, transpose_y=True)",
            f"paddle.matmul(x, {self.earlier()}, transpose_{self.one('x', 'y')}=True)",
            f"{self.earlier()} @ x",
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
            "x.astype('float64').astype('float32')",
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

    def split_heads(self):
        return f"x.reshape([0, 0, 2, {self.shape[-1] // 2}]).transpose([0, 2, 1, 3])"

    def merge_heads(self):
        _, heads, _, width = self.shape
        return f"x.transpose([0, 2, 1, 3]).reshape([0, 0, {heads * width}])"

    def kinds(self):
        """A run of kinds of line: one that some pass fuses, with gaps, or any single one."""
        tail = (self.one(self.activation, self.activation, self.scaling, self.reshaping),)
        if self.share_of_channels_last == 1 and self.random() < 0.8:
            # Only plain networks of this layout are left to oneDNN.
            layers = (self.convolution, self.batch_norm, self.pooling, self.addition)
            return (*self.choices(layers, k=2), self.one(self.activation, self.reshaping))
        run = self.one(
            (self.same_size_convolution,),
            (self.same_size_convolution, self.reshaping, self.transposition, self.product),
            (self.activation, self.one(self.activation, self.normalization), self.shortcut),
            (self.convolution, self.batch_norm, self.addition, *tail),
            (self.convolution, self.addition, self.addition, *tail),
            (self.same_size_convolution, self.addition, *tail),
            (self.one(self.branches, self.batch_norm, self.arithmetic, self.activation), *tail),
            (self.scaling, self.product, self.scaling, self.addition, *tail),
            (self.product, self.reshaping, self.addition, *tail),
            (self.one(self.split_heads, self.reshaping), self.product, self.merge_heads, *tail),
            (self.product, self.one(self.merge_heads, self.scaling), self.addition, *tail),
            (self.reshaping, self.transposition, self.one(self.product, self.reshaping)),
            (self.transposition, self.reshaping, self.transposition, self.reshaping),
            *[(kind,) for kind in (self.pooling, self.pooling, self.resizing, self.border)],
            *[(kind,) for kind in (self.normalization, self.reduction, self.joining, self.part)],
            *[(kind,) for kind in (self.arithmetic, self.transposition, self.shuffle)],
        )
        return run[:1] + tuple(kind for kind in run[1:] if self.random() < 0.6)

    def dynamic_axes(self):
        rank = len(self.shapes[0])
        return self.one([], [], [0], [0], [0, *range(2, rank)], [0, 1] if rank == 3 else [])
