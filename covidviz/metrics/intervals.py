"""Bootstrap intervals over patients, since scans of one patient are not independent."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np
from scipy.special import betaincinv

from covidviz.metrics.figures import Array, Estimate, Resamples

Estimator = Callable[[Resamples], Mapping[str, Estimate]]

_ROUNDS = 400
_MOST_WEIGHTS = 2**21  # in memory at a time


@lru_cache(maxsize=8)
def _times_drawn(patients: int) -> Array:
    """(patients, rounds), drawn with replacement. The draws are fixed."""
    random, chances = np.random.default_rng(0), np.full(patients, 1 / patients)
    rounds = [random.multinomial(patients, chances).astype(np.uint8) for _ in range(_ROUNDS)]
    return np.column_stack(rounds)


def bootstrap(estimator: Estimator, patients: Array) -> dict[str, Estimate]:
    """Each figure on the scans as they are, then on one scan of each patient, then by round."""
    distinct, numbers = np.unique(patients, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(len(patients))
    first_two = np.tile(np.array([1, 0], np.uint8), (len(patients), 1))
    first_two[shuffled[np.unique(numbers[shuffled], return_index=True)[1]], 1] = 1
    weights = np.hstack([first_two, _times_drawn(len(distinct))[numbers]])
    pieces = np.array_split(weights, min(weights.size // _MOST_WEIGHTS + 1, _ROUNDS), axis=1)
    found = [estimator(Resamples(piece.astype(float))) for piece in pieces]
    return {
        name: Estimate(
            np.hstack([part[name].values for part in found]),
            None if first.cases is None else np.hstack([part[name].cases for part in found]),  # type: ignore[misc]
        )
        for name, first in found[0].items()
    }


def percentile_interval(estimate: Estimate) -> tuple[float, float]:
    """Of the rounds of a `bootstrap` that define the figure."""
    low, high = np.nanpercentile(estimate.values[2:], [2.5, 97.5])
    return float(low), float(high)


def exact_interval(value: float, count: float) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval for a share of `count` independent cases."""
    hits, misses = value * count, (1 - value) * count
    low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0.0
    high = betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1.0
    return float(low), float(high)


def with_intervals(estimator: Estimator, patients: Array) -> dict[str, dict[str, float]]:
    """The `value` of each figure that `estimator` gives, with its 95% interval, `low` to `high`.

    Figures that are undefined are left out, and so is the interval of a single patient.
    """
    count, figures = len(np.unique(patients)), {}
    for name, estimate in bootstrap(estimator, patients).items():
        if not math.isnan(estimate.value):
            numbers = (estimate.value, *(_interval(estimate, count) if count > 1 else ()))
            keys = ("value", "low", "high")
            figures[name] = {key: round(x, 4) for key, x in zip(keys, numbers, strict=False)}
    return figures


def _interval(estimate: Estimate, patients: int) -> tuple[float, float]:
    """Resampling finds no more mistakes than there are, so it is too sure of a share near 0 or 1.

    A share therefore gets the exact interval for its effective number of cases: the number that
    the resampled variance implies or, where nothing varies, the patients that it rests on.
    """
    value, (low, high) = estimate.value, percentile_interval(estimate)
    if estimate.cases is None:
        return exact_interval(value, patients) if low == high in (0, 1) else (low, high)
    if high - low > 1e-9 and 0 < value < 1:
        return exact_interval(value, value * (1 - value) / np.nanvar(estimate.values[2:]))
    return exact_interval(value, np.fmax(estimate.cases[1], 1))
