"""What an example gave, how two results compare, and how the expected ones are stored."""

from dataclasses import dataclass, field
from pathlib import Path

from ..toolbox.messages import UsageError

FOLDER = Path(__file__).parent / "expected"
# As fractions of an array's root mean square. A kernel that is off by 1% exceeds the first.
TOLERANCE, HALF_PRECISION_TOLERANCE = 5e-4, 2e-2
# A result that is zero in theory, such as a residual, is all rounding error.
NOISE = 2e-6
HEADING = """\
# What the official x86-64 wheel of Paddle {release} gives. Written by `verify --record`.
# Each line has an example, then LABEL=TYPE[SHAPE],ROOT MEAN SQUARE,WEIGHTED SUM for each value.
"""


@dataclass(frozen=True)
class Summary:
    """An array in brief. inside/observing.py says how it is made."""

    form: str
    # The root mean square and the weighted sum. Empty for a value that changes from run to run.
    numbers: tuple[float, ...] = ()

    def __str__(self) -> str:
        return ",".join([self.form, *(f"{number:.6g}" for number in self.numbers)])

    def outline(self) -> "Summary":
        """Only the type and the shape, without the counts of NaN and infinity."""
        return Summary(self.form.partition("+")[0])

    def accepts(self, other: "Summary", strictness: float = 1) -> bool:
        if not self.numbers:
            return self == other.outline()
        if self.form != other.form:
            return False
        is_half = self.form.startswith(("float16", "bfloat16"))
        limit = (HALF_PRECISION_TOLERANCE if is_half else TOLERANCE) * self.numbers[0] + NOISE
        pairs = zip(self.numbers, other.numbers, strict=True)
        return all(abs(ours - theirs) * strictness <= limit for ours, theirs in pairs)


Values = dict[str, Summary]


@dataclass(frozen=True)
class Result:
    values: Values = field(default_factory=dict)
    # Why the example did not reach its end, and the last that it wrote.
    error: str = ""
    output: str = ""


def differences(expected: Values, got: Values) -> list[str]:
    return [
        f"{label}: expected {summary}, got {got.get(label, 'nothing')}"
        for label, summary in expected.items()
        if label not in got or not summary.accepts(got[label])
    ]


def store(release: str, expected: dict[str, Values]) -> Path:
    lines = (
        " ".join([name, *(f"{label}={summary}" for label, summary in expected[name].items())])
        for name in sorted(expected)
    )
    file = FOLDER / f"{release}.txt"
    file.write_text(HEADING.format(release=release) + "".join(f"{line}\n" for line in lines))
    return file


def parse(word: str) -> tuple[str, Summary]:
    label, _, summary = word.partition("=")
    form, *numbers = summary.split(",")
    return label, Summary(form, tuple(map(float, numbers)))


def load(release: str) -> dict[str, Values]:
    file = FOLDER / f"{release}.txt"
    if not file.exists():
        known = " and ".join(sorted(path.stem for path in FOLDER.glob("*.txt")))
        raise UsageError(
            f"there are expected results for Paddle {known}, but not for {release}. "
            "To add them, run verify --record on an environment with its official wheel."
        )
    lines = (line.split() for line in file.read_text(encoding="utf-8-sig").splitlines())
    return {words[0]: dict(map(parse, words[1:])) for words in lines if words and words[0] != "#"}
