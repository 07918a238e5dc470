"""95% confidence intervals over seeds. NaN, which stands for a missing figure, is left out."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 2000
_MOST_DRAWS = 1_000_000  # at a time, which bounds the memory


class Interval(NamedTuple):
    value: float
    low: float  # NaN, like `high`, with fewer than two runs
    high: float


def show(interval: Interval) -> str:
    """Three digits, with the 95% interval where there is one."""
    value, low, high = (
        f"{number:#.3g}".rstrip(".") if abs(number) < 1000 else f"{number:,.0f}" for number in interval
    )
    return value if math.isnan(interval.low) or low == high else f"{value} ({low} to {high})"


def mean_interval(values: ArrayLike) -> Interval:
    """The mean, with Student's t interval."""
    from scipy.special import stdtrit  # slow to import, and a sweep's workers never need it

    sample = np.asarray(values, dtype=float)
    sample = sample[~np.isnan(sample)]
    if len(sample) < 2:
        return Interval(float(sample[0]) if len(sample) else np.nan, np.nan, np.nan)
    half = stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / np.sqrt(len(sample))
    return Interval(float(sample.mean()), float(sample.mean() - half), float(sample.mean() + half))


def ratio_interval(above: ArrayLike, below: ArrayLike) -> Interval:
    """The ratio of two means whose entries come in pairs from the same worlds, by percentile bootstrap."""
    pairs = np.array([above, below], dtype=float)
    top, bottom = pairs[:, ~np.isnan(pairs).any(axis=0)]
    if not bottom.sum():
        return Interval(np.nan, np.nan, np.nan)
    ratio = float(top.sum() / bottom.sum())
    if len(top) < 2:
        return Interval(ratio, np.nan, np.nan)
    random = np.random.default_rng(0)
    block = max(1, min(_RESAMPLES, _MOST_DRAWS // len(top)))
    draws = (random.integers(len(top), size=(block, len(top))) for _ in range(_RESAMPLES // block))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.concatenate([top[drawn].sum(axis=1) / bottom[drawn].sum(axis=1) for drawn in draws])
    low, high = np.nanpercentile(ratios, [2.5, 97.5], method="nearest")
    return Interval(ratio, float(low), float(high))


def pooled_rmse(rmse: ArrayLike, rows: ArrayLike) -> Interval:
    """The RMSE over all rows of all runs, from each run's RMSE and its number of rows."""
    weights = np.asarray(rows, dtype=float)
    return Interval(*np.sqrt(ratio_interval(np.square(np.asarray(rmse, float)) * weights, weights)).tolist())
