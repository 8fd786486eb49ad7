"""Figures of merit. Each is NaN where the scans at hand don't define it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

Array = NDArray[Any]


def share(flags: Array) -> float:
    return float(flags.mean()) if len(flags) else math.nan


def balanced_accuracy(truth: Array, called: Array) -> float:
    """The mean recall of the classes that occur in `truth`."""
    recalls = [share(called[truth == label] == label) for label in np.unique(truth)]
    return float(np.mean(recalls)) if recalls else math.nan


def auc(positive: Array, scores: Array) -> float:
    """The chance that a positive scores above a negative. By ranks, as bootstraps call it often."""
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if not positives or not negatives:
        return math.nan
    wins = rankdata(scores)[positive].sum() - positives * (positives + 1) / 2
    return float(wins / positives / negatives)


def calibration_error(positive: Array, probabilities: Array, bins: int = 10) -> float:
    """The mean gap between probability and frequency, over bins of equal width."""
    numbers = np.minimum((probabilities * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(numbers, probabilities - positive)).sum() / len(positive))


def dice(overlaps: Array, totals: Array) -> float:
    """Over all pixels of all scans, from each scan's |A and B| and |A| + |B|."""
    return float(2 * overlaps.sum() / totals.sum()) if totals.sum() else math.nan
