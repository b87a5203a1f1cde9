"""Record what the official wheel gives, leaving out all that depends on chance or on the CPU."""

from collections.abc import Sequence

from .results import Result, Values

# The second run fills new memory with other bytes, orders sets otherwise, and takes the oldest
# code paths of MKL and oneDNN. A value that survives all this can be expected of any machine.
CONDITIONS: tuple[dict[str, str], ...] = (
    {},
    {
        "MALLOC_PERTURB_": "165",
        "PYTHONHASHSEED": "1",
        "MKL_CBWR": "COMPATIBLE",
        "ONEDNN_MAX_CPU_ISA": "SSE41",
    },
)
# Other machines round in yet other ways, so the runs must agree well within the tolerance.
STRICTNESS = 10


def steady_values(runs: Sequence[Result]) -> Values:
    """A value that varies keeps only its type and shape, and is dropped if those vary too."""
    first, second = (run.values for run in runs)
    return {
        label: summary if summary.accepts(second[label], STRICTNESS) else summary.outline()
        for label, summary in first.items()
        if label in second and summary.outline() == second[label].outline()
    }
