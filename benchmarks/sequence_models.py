"""Models of text, in the shapes that are usual for them. This module needs Paddle."""

import paddle
from paddle import nn
from paddle.nn import functional

VOCABULARY = 8000


class CRNN(nn.Layer):  # type: ignore[misc]
    """A mobile backbone that flattens a line of text, two LSTM layers, and a classifier."""

    def __init__(self) -> None:
        super().__init__()
        layers = [nn.Conv2D(3, 16, 3, 2, 1), nn.BatchNorm2D(16), nn.Hardswish()]
        for width, stride in ((16, (2, 1)), (32, (2, 1)), (64, (2, 1)), (128, 1)):
            layers += [nn.Conv2D(width, width, 3, stride, 1, groups=width), nn.BatchNorm2D(width)]
            layers += [nn.Conv2D(width, 2 * width, 1), nn.BatchNorm2D(2 * width), nn.Hardswish()]
        self.backbone = nn.Sequential(*layers, nn.MaxPool2D(2))
        self.lstm, self.head = nn.LSTM(256, 96, 2, "bidirect"), nn.Linear(192, 97)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        columns = self.backbone(x).squeeze(2).transpose([0, 2, 1])
        return functional.softmax(self.head(self.lstm(columns)[0]))


class TextEncoder(nn.Layer):  # type: ignore[misc]
    """Six layers of 384, after the embeddings of words and positions, with a mask for padding."""

    def __init__(self, width: int = 384) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(VOCABULARY, width, 0), nn.Embedding(512, width)
        self.norm = nn.LayerNorm(width)
        layer = nn.TransformerEncoderLayer(width, 12, 4 * width, activation="gelu")
        self.layers = nn.TransformerEncoder(layer, 6)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        tokens = self.words(x) + self.positions(paddle.arange(x.shape[1]))
        mask = ((x == 0).astype("float32") * -1e4).unsqueeze([1, 2])
        return self.layers(self.norm(tokens), mask)


def rms_norm(x: paddle.Tensor, scale: paddle.Tensor) -> paddle.Tensor:
    return x * paddle.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * scale


class DecoderLayer(nn.Layer):  # type: ignore[misc]
    def __init__(self, width: int, heads: int = 8, earlier_tokens: int = 64) -> None:
        super().__init__()
        self.heads = heads
        self.scales = self.create_parameter(
            [2, width], default_initializer=nn.initializer.Uniform(0.5, 1.5)
        )
        # The keys and values of the earlier tokens.
        self.cache = self.create_parameter([2, 1, heads, earlier_tokens, width // heads])
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.gate_and_up, self.down = nn.Linear(width, 6 * width), nn.Linear(3 * width, width)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        parts = self.project(rms_norm(x, self.scales[0])).reshape([1, 3 * self.heads, 1, -1])
        query, key, value = parts.split(3, 1)
        keys, values = (
            paddle.concat([self.cache[i], new], 2) for i, new in enumerate((key, value))
        )
        weights = functional.softmax(paddle.matmul(query, keys, transpose_y=True) / 8)
        x = x + self.merge((weights @ values).reshape([1, 1, -1]))
        gate, up = self.gate_and_up(rms_norm(x, self.scales[1])).split(2, -1)
        return x + self.down(functional.silu(gate) * up)


class DecoderStep(nn.Layer):  # type: ignore[misc]
    """Eight layers of 512 give the scores for one more token."""

    def __init__(self, width: int = 512) -> None:
        super().__init__()
        self.words, self.head = nn.Embedding(VOCABULARY, width), nn.Linear(width, VOCABULARY)
        self.layers = nn.Sequential(*(DecoderLayer(width) for _ in range(8)))

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.head(self.layers(self.words(x)))
