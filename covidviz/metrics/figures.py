"""Figures of merit. Each is NaN where the scans at hand don't define it."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

Array = NDArray[Any]


class Share(float):
    """A proportion that knows how many scans it rests on, which its interval needs."""

    count: float

    def __new__(cls, value: float, count: float = 0) -> Self:
        self = super().__new__(cls, value)
        self.count = count
        return self


def share(flags: Array) -> float:
    """The mean, which is a `Share` if each value is yes or no."""
    if not len(flags):
        return math.nan
    is_count = flags.dtype == bool or np.isin(flags, (0, 1)).all()
    return Share(flags.mean(), len(flags)) if is_count else float(flags.mean())


def mean_share(shares: Sequence[float]) -> float:
    """The plain mean over classes. It is little surer than its smallest class."""
    if not shares:
        return math.nan
    counts = np.array([max(getattr(one, "count", 1), 1) for one in shares])
    return Share(float(np.mean(shares)), len(shares) ** 2 / (1 / counts).sum())


def balanced_accuracy(truth: Array, called: Array) -> float:
    """The mean recall of the classes that occur in `truth`."""
    return mean_share([share(called[truth == label] == label) for label in np.unique(truth)])


def auc(positive: Array, scores: Array) -> float:
    """The chance that a positive scores above a negative. By ranks, as bootstraps call it often."""
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if not positives or not negatives:
        return math.nan
    wins = rankdata(scores)[positive].sum() - positives * (positives + 1) / 2
    return Share(wins / positives / negatives, min(positives, negatives))


def calibration_error(positive: Array, probabilities: Array, bins: int = 10) -> float:
    """The mean gap between probability and frequency, over bins of equal width."""
    numbers = np.minimum((probabilities * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(numbers, probabilities - positive)).sum() / len(positive))


def dice(overlaps: Array, totals: Array) -> float:
    """Over all pixels of all scans, from each scan's |A and B| and |A| + |B|."""
    return float(2 * overlaps.sum() / totals.sum()) if totals.sum() else math.nan
