"""Read upstream's examples from the docstrings of an installed Paddle."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# The parts of Paddle whose examples compute something on a CPU, in one process.
PARTS = (
    *("_paddle_docs", "amp", "audio/features", "audio/functional", "autograd", "base/dygraph"),
    *("distribution", "fft", "framework", "geometric", "incubate/nn", "incubate/optimizer"),
    *("incubate/tensor", "io", "jit", "metric", "nn", "optimizer", "quantization", "regularizer"),
    *("signal", "sparse", "static", "tensor", "text/viterbi_decode", "vision/ops"),
)
# Examples whose results may rightly differ from one build to another.
LEFT_OUT = {
    "paddle.amp.is_bfloat16_supported": "It asks what the machine can do.",
    "paddle.amp.is_float16_supported": "It asks what the machine can do.",
    "paddle.nn.layer.layers.Layer.bfloat16": "It does nothing unless the machine has that type.",
    "paddle.audio.features.layers.LogMelSpectrogram": "It takes the logarithm of rounding error.",
    "paddle.distribution.transform.TanhTransform": "It inverts tanh where that is nearly flat.",
    "paddle.tensor.creation.empty": "It shows memory that was never written.",
    "paddle.tensor.creation.empty_like": "It shows memory that was never written.",
}
PROMPTED = re.compile(r"(?m)^[ \t]*(?:>>>|\.\.\.) (.*)")
BLOCK_START = ".. code-block::"
# Upstream's mark for what needs a GPU or a cluster, or a path outside the example's own folder.
UNSUITABLE = re.compile(r"""\+REQUIRES|['"]/tmp""")


@dataclass(frozen=True)
class Example:
    name: str
    # The file and the line at which its docstring starts.
    place: str
    code: str


def strings(node: ast.AST) -> Iterator[str]:
    for part in ast.walk(node):
        if isinstance(part, ast.Constant) and isinstance(part.value, str):
            yield part.value


def docstrings(owner: ast.AST, name: str) -> Iterator[tuple[str, int, str]]:
    """The name, the line and the text of each docstring in a module, class or function."""
    for node in ast.iter_child_nodes(owner):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield from docstrings(node, f"{name}.{node.name}")
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            yield name, node.lineno, str(node.value.value)
        # Functions written in C++ get their docstring from a call, with their name before it.
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            texts = [text for argument in node.value.args for text in strings(argument)]
            if len(texts) > 1 and texts[0].isidentifier():
                yield f"{name}.{texts[0]}", node.lineno, "".join(texts[1:])


def source_files(paddle: Path) -> Iterator[Path]:
    for part in PARTS:
        yield from paddle.glob(f"{part}.py")
        yield from sorted(paddle.glob(f"{part}/**/*.py"))


def read(paddle: Path) -> dict[str, Example]:
    """Each is named after its function. A function's second example has `:2` added."""
    examples = {}
    counts: Counter[str] = Counter()
    for file in source_files(paddle):
        source = file.read_bytes()
        if b">>> " not in source:
            continue
        path = file.relative_to(paddle.parent)
        module = ".".join(path.with_suffix("").parts)
        module = module.removesuffix(".__init__").removesuffix("._paddle_docs")
        for owner, line, text in docstrings(ast.parse(source, file), module):
            for block in text.split(BLOCK_START):
                if ">>> " in block and not UNSUITABLE.search(block) and owner not in LEFT_OUT:
                    counts[owner] += 1
                    name = owner if counts[owner] == 1 else f"{owner}:{counts[owner]}"
                    code = "".join(f"{statement}\n" for statement in PROMPTED.findall(block))
                    examples[name] = Example(name, f"{path}:{line}", code)
    return examples
