"""The usual table of figures for a classifier, by class and overall, and a paired test."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import permutation_test
from sklearn.metrics import confusion_matrix

from covidviz.metrics.figures import Array, Share, auc, balanced_accuracy, mean_share, share
from covidviz.metrics.intervals import exact_interval, resamples

PER_CLASS = ("precision", "recall", "specificity", "f1", "auc")


def confusion(truth: Array, called: Array, labels: Sequence[str]) -> Array:
    """Counts with a row for each true label and a column for each call."""
    return confusion_matrix(truth, called, labels=list(labels))


def class_figures(positive: Array, called: Array, scores: Array) -> dict[str, float]:
    """One class against the rest. A class that is never called has precision 0."""
    if not positive.any():
        return dict.fromkeys(PER_CLASS, math.nan) | {"specificity": share(~called)}
    hits = (positive & called).sum()
    return {
        "precision": Share(hits / max(called.sum(), 1), called.sum()),
        "recall": share(called[positive]),
        "specificity": share(~called[~positive]),
        "f1": Share(2 * hits / (called.sum() + positive.sum()), (called | positive).sum()),
        "auc": auc(positive, scores),
    }


def full_report(truth: Array, probabilities: Array, labels: Sequence[str]) -> dict[str, float]:
    """Overall figures, averaged over the classes that occur, then "figure/label" for each class."""
    called = np.array(labels)[probabilities.argmax(1)]
    by_class = {
        label: class_figures(truth == label, called == label, probabilities[:, number])
        for number, label in enumerate(labels)
    }
    report = {
        "accuracy": share(called == truth),
        "balanced_accuracy": balanced_accuracy(truth, called),
    }
    for figure in PER_CLASS:
        report[figure] = mean_share([by_class[label][figure] for label in np.unique(truth)])
    return report | {
        f"{name}/{label}": x for label in labels for name, x in by_class[label].items()
    }


def paired_difference(first_right: Array, second_right: Array, patients: Array) -> dict[str, float]:
    """The gap in accuracy between two models on the same scans, its 95% interval and its p-value.

    The test swaps the two models' results patient by patient, so related scans count once.
    """
    gaps = first_right.astype(float) - second_right
    low, high = np.percentile([gaps[rows].mean() for rows in resamples(patients)], [2.5, 97.5])
    by_patient = np.bincount(np.unique(patients, return_inverse=True)[1], gaps)
    if low == high:  # patients who all agree say little of those who weren't drawn
        unseen = exact_interval(0, len(by_patient))[1]
        low, high = low - unseen * (1 + low), high + unseen * (1 - high)
    differing = by_patient[by_patient != 0]
    p_value = 1.0
    if len(differing) > 1:
        p_value = permutation_test(
            (differing,), np.sum, permutation_type="samples", n_resamples=3999, batch=200, rng=0
        ).pvalue
    return {"difference": float(gaps.mean()), "low": low, "high": high, "p_value": float(p_value)}


def at_threshold(
    positive: Array, scores: Array, threshold: float, prevalence: float
) -> dict[str, float]:
    sensitivity = share(scores[positive] >= threshold)
    specificity = share(scores[~positive] < threshold)
    found, false_alarms = sensitivity * prevalence, (1 - specificity) * (1 - prevalence)
    cleared, missed = specificity * (1 - prevalence), (1 - sensitivity) * prevalence
    return {
        "Sensitivity": sensitivity,
        "Specificity": specificity,
        "Positive predictive value": found / (found + false_alarms)
        if found + false_alarms
        else math.nan,
        "Negative predictive value": cleared / (cleared + missed) if cleared + missed else math.nan,
    }
