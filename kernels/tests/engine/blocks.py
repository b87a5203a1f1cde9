"""Draw the runs of lines that real networks have, and that the engine fuses."""

from layers import CHANNELS_FIRST, Layers


class Blocks(Layers):
    """A block yields kinds of line. It resumes once the last has been drawn, or given up."""

    def some(self, *kinds):
        return (kind for kind in kinds if self.random() < 0.55)

    def epilogue(self):
        yield from self.some(self.one(self.batch_norm, self.addition), self.scaling)
        yield from self.some(self.shortcut, self.activation)
        yield from self.some(
            self.one(self.scaling, self.shortcut, self.activation, self.cancelling)
        )

    def convolution_block(self):
        yield self.one(
            *(self.convolution, self.convolution, self.convolution, self.doubling_convolution),
            *(self.same_size_convolution, self.same_size_convolution, self.dense_convolution),
            *[self.large_filter] * (6 if min(self.shape[1:]) > 12 else 0),
        )
        yield from self.epilogue()

    def product_block(self):
        yield self.product
        yield from self.epilogue()

    def squeeze_and_excite(self):
        layout, channels, axes = self.layout()
        source = len(self.shapes) - 1
        pooling = f"F.adaptive_avg_pool2d(x, 1, {layout!r})"
        image = list(
            range(2, 2 + axes) if layout in CHANNELS_FIRST.values() else range(1, 1 + axes)
        )
        yield lambda: self.one(pooling, pooling, f"x.mean({image}, keepdim=True)")
        yield lambda: self.plain_convolution(channels // 4 + 1, 1)
        yield self.activation
        yield lambda: self.plain_convolution(channels, 1)
        yield lambda: self.one("F.hardsigmoid(x, 0.2, 0.5)", "F.sigmoid(x)")
        yield lambda: self.one("x * t[{}]", "t[{}] * x").format(source)
        yield from self.some(lambda: f"t[{source}] + x")

    def bottleneck(self):
        """Wide enough, on a large image, to run in blocks of pixels."""
        (layout, channels, _), source = self.layout(), len(self.shapes) - 1
        wide, where = self.one(7, 400, 900), f"data_format={layout!r}"
        widened = f"F.gelu(F.conv2d(x, w({wide}, {channels}, 1, 1), {where}))"
        yield lambda: f"F.conv2d({widened}, w({channels}, {wide}, 1, 1), {where})"
        yield from self.some(lambda: f"t[{source}] + x")

    def pyramid(self):
        """A coarser level is enlarged, and joins a finer one."""
        layout, channels, _ = self.layout()
        fine, where = len(self.shapes) - 1, f"data_format={layout!r}"
        yield lambda: f"F.conv2d(x, w{channels, channels, 3, 3}, stride=2, padding=1, {where})"
        yield from self.some(self.activation)
        image = "[2:]" if layout == "NCHW" else "[1:3]"
        size = self.one("scale_factor=2", "scale_factor=2", f"size=paddle.shape(t[{fine}]){image}")
        mode = self.one("nearest", "nearest", "bilinear")
        yield lambda: f"F.interpolate(x, {size}, mode={mode!r}, {where})"
        yield lambda: self.one(
            f"t[{fine}] + x", f"paddle.concat([x, t[{fine}]], {layout.find('C')})"
        )

    def attention(self):
        if len(self.shape) == 4:
            yield lambda: "x.flatten(2).transpose([0, 2, 1])"
        source, width = len(self.shapes) - 1, self.shape[-1]
        heads, depth = self.one(1, 2, 3), self.one(1, 4, 15, 16)
        inner = heads * depth
        leading = self.one("0, 0", f"paddle.shape(t[{source}])[0], -1", "0, -1")
        projection = f"F.linear(t[{source}], w({width}, {{0}}), w({{0}}))"
        if self.random() < 0.5:
            yield lambda: projection.format(3 * inner)
            yield lambda: f"x.reshape([{leading}, 3, {heads}, {depth}]).transpose([2, 0, 3, 1, 4])"
            query, key, value = (f"t[{len(self.shapes) - 1}][{part}]" for part in range(3))
        else:
            split = f".reshape([{leading}, {heads}, {depth}]).transpose([0, 2, 1, 3])"
            query = key = value = projection.format(inner) + split
        yield lambda: self.one(
            f"paddle.matmul({query} * {depth**-0.5:.3}, {key}, transpose_y=True)",
            f"({query} @ {key}.transpose([0, 1, 3, 2])) * {depth**-0.5:.3}",
        )
        yield from self.some(self.addition)
        yield lambda: f"F.dropout(F.softmax(x), 0.1, training=False) @ {value}"
        yield lambda: f"x.transpose([0, 2, 1, 3]).reshape([0, 0, {inner}])"
        yield lambda: f"F.linear(x, w{inner, width}, w({width})) + t[{source}]"
        yield from self.some(lambda: f"F.layer_norm(x, [{width}], w({width}), w({width}), 0.01)")

    def control_flow(self):
        layout, channels, axes = self.layout()
        step = self.one(
            f"lambda x, k=w{channels, channels, *[1] * axes}: "
            f"F.conv{axes}d(x, k, data_format={layout!r}) + x",
            f"lambda x, k=w{self.shape[-1], self.shape[-1]}: F.relu(x @ k) + {self.earlier()}",
        )
        yield lambda: f"{self.one('loop', 'loop', 'branch')}({step}, x)"

    def single_line(self):
        yield self.one(
            *(self.pooling, self.pooling, self.resizing, self.resizing, self.border),
            *(self.normalization, self.normalization, self.reduction, self.joining, self.part),
            *(self.arithmetic, self.arithmetic, self.transposition, self.reshaping, self.shuffle),
            *(self.branches, self.batch_norm, self.activation, self.cancelling, self.sampling),
            *(self.shared_weights, self.recurrent),
        )

    def blocks(self):
        """At least one has a convolution or a product, without which the engine takes nothing."""
        heavy = [self.convolution_block] * (5 if len(self.shape) > 2 else 0) + [self.product_block]
        others = [self.squeeze_and_excite, self.pyramid, self.attention, self.control_flow]
        others += [self.bottleneck] * (4 if min(self.shape[1:]) > 12 else 1)
        chosen = self.choices(
            heavy + others + [self.single_line] * 14, k=self.one(0, 1, 2, 2, 3, 4)
        )
        chosen.insert(self.randrange(len(chosen) + 1), self.choice(heavy))
        return chosen

    def dynamic_axes(self):
        rank = len(self.shapes[0])
        image = range(1, rank - 1) if self.share_of_channels_last == 1 else range(2, rank)
        return self.one([], [0], [0, *image], [0, *image], [0, 1] if rank == 3 else [0])
