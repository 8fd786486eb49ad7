"""Figures of merit. Each is NaN where the scans at hand don't define it.

A resample is a weight for each scan, so a figure is worked out for all resamples at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Estimate(NamedTuple):
    """A figure in each resample. A proportion also knows how many scans it rests on."""

    values: Array
    cases: Array | None = None

    @property
    def value(self) -> float:
        """In the first resample, which is the scans as they are."""
        return float(self.values[0])


def ratio(above: Array, below: Array) -> Array:
    """NaN where there is nothing to divide by."""
    return np.divide(above, below, out=np.full(below.shape, np.nan), where=below > 0)


@dataclass(frozen=True, eq=False)
class Resamples:
    """Its methods take an array with a value for each scan. `among` picks the scans that count."""

    weights: Array  # (scans, resamples): how often each scan was drawn

    @classmethod
    def once(cls, scans: int) -> Self:
        """The scans as they are, with no resampling."""
        return cls(np.ones((scans, 1)))

    def total(self, values: Array) -> Array:
        """The sum of the values in each resample."""
        return values.astype(float) @ self.weights

    def share(self, values: Array, among: Array | None = None) -> Estimate:
        """Of the scans that count, the share whose value is true."""
        among = np.ones(len(values), bool) if among is None else among
        cases = self.total(among)
        return Estimate(ratio(self.total(np.where(among, values, 0)), cases), cases)

    def mean(self, values: Array, among: Array | None = None) -> Estimate:
        """Of values that are more than yes or no."""
        return Estimate(self.share(values, among).values)

    def auc(self, positive: Array, scores: Array, among: Array | None = None) -> Estimate:
        """The chance that a positive scores above a negative. A tie counts half."""
        order = np.argsort(scores)
        order = order if among is None else order[among[order]]
        positives, negatives = order[positive[order]], order[~positive[order]]
        below = np.zeros((len(negatives) + 1, self.weights.shape[1]))
        np.cumsum(self.weights[negatives], 0, out=below[1:])
        beaten = below[scores[negatives].searchsorted(scores[positives], "left")]
        beaten += below[scores[negatives].searchsorted(scores[positives], "right")]
        drawn = self.weights[positives]
        wins, count = (drawn * beaten).sum(0) / 2, drawn.sum(0)
        return Estimate(ratio(wins, count * below[-1]), np.minimum(count, below[-1]))

    def over_classes(self, by_class: Sequence[Estimate], members: Sequence[Array]) -> Estimate:
        """The plain mean over the classes that occur. It is little surer than its smallest."""
        occurs = np.array([self.total(inside) > 0 for inside in members])
        values, cases = np.array(by_class).swapaxes(0, 1)
        count = occurs.sum(0)
        mean = ratio(np.where(occurs, values, 0).sum(0), count)
        return Estimate(mean, ratio(count**2, (occurs / cases.clip(1)).sum(0)))

    def balanced_accuracy(self, truth: Array, called: Array) -> Estimate:
        """The mean recall of the classes that occur."""
        members = [truth == label for label in np.unique(truth)]
        return self.over_classes([self.share(called == truth, x) for x in members], members)

    def calibration_error(self, positive: Array, probabilities: Array, bins: int = 10) -> Estimate:
        """The mean gap between probability and frequency, over bins of equal width."""
        inside = np.minimum((probabilities * bins).astype(int), bins - 1) == np.c_[:bins]
        gaps = self.total(inside * (probabilities - positive))
        return Estimate(ratio(np.abs(gaps).sum(0), self.weights.sum(0)))

    def dice(self, overlaps: Array, totals: Array) -> Estimate:
        """Over all pixels of all scans, from each scan's |A and B| and |A| + |B|."""
        return Estimate(ratio(2 * self.total(overlaps), self.total(totals)))


def auc(positive: Array, scores: Array) -> float:
    """The area under the ROC curve, with no interval."""
    return Resamples.once(len(scores)).auc(positive, scores).value


def balanced_accuracy(truth: Array, called: Array) -> float:
    """The mean recall of the classes that occur, with no interval."""
    return Resamples.once(len(truth)).balanced_accuracy(truth, called).value
