"""Judge an output against a float64 run, by the error of Paddle's own float32 runs."""

import numpy as np

# Our error may be this many times Paddle's. For float16, Paddle's runs get errors of that size.
MULTIPLES = {"float32": 32, "float16": 8}
# Elements are judged in bands of sizes, so that a huge one excuses no error in the ordinary ones.
BAND = 1e3


def tolerance(exact, *singles, precision="float32"):
    """For each element: a multiple of the largest error that Paddle makes in its band."""
    if exact.dtype.kind != "f":
        return np.zeros(exact.shape)
    # A result is at least this uncertain, as a share of its size.
    rounding = float(np.finfo(precision).eps) / 2
    with np.errstate(invalid="ignore"):
        errors = np.array([rounding * abs(exact), *(abs(single - exact) for single in singles)])
    errors = np.nan_to_num(errors, nan=0, posinf=0).max(0)
    sizes = np.nan_to_num(abs(exact), nan=0, posinf=0)
    typical = np.median(sizes[sizes > 0]) if sizes.any() else 1
    bands = np.floor(np.log(np.maximum(sizes / typical, 1)) / np.log(BAND))
    allowed = np.zeros(exact.shape)
    for band in np.unique(bands):
        allowed[bands == band] = MULTIPLES[precision] * errors[bands == band].max()
    # Below the normal numbers, each CPU and each formula rounds in its own way.
    return allowed + float(np.finfo(precision).tiny)


def difference(actual, single, exact, allowed):
    """What is wrong with `actual`, or nothing. `single` is Paddle's own float32 result."""
    if (actual.shape, actual.dtype) != (single.shape, single.dtype):
        return f"{actual.dtype}{actual.shape}, not {single.dtype}{single.shape}"
    actual, single = actual.astype("float64"), single.astype("float64")
    is_paddles = np.isclose(actual, single, rtol=0, atol=allowed, equal_nan=True)
    is_finite = np.isfinite(single) & np.isfinite(exact)
    wrong = ~np.isclose(actual, exact, rtol=0, atol=allowed, equal_nan=True) & (
        is_finite | ~is_paddles
    )
    if not wrong.any():
        return ""
    place = tuple(map(int, np.argwhere(wrong)[0]))
    return (
        f"{wrong.sum()} of {wrong.size} differ: at {place}, {actual[place]} for {exact[place]}, "
        f"where Paddle has {single[place]} and {allowed[place]:.2g} is allowed"
    )
