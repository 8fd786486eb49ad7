"""The usual figures of a classifier, its thresholds, and paired tests."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import permutation_test
from sklearn.metrics import confusion_matrix

from covidviz.metrics.figures import Array, Estimate, Resamples, ratio
from covidviz.metrics.intervals import bootstrap, exact_interval, percentile_interval

PER_CLASS = ("recall", "precision", "specificity", "f1", "auc")


def confusion(truth: Array, called: Array, labels: Sequence[str]) -> Array:
    """Counts with a row for each true label and a column for each call."""
    return confusion_matrix(truth, called, labels=list(labels))


def overall_figures(
    scans: Resamples, truth: Array, probabilities: Array, labels: Sequence[str]
) -> dict[str, Estimate]:
    """`truth` holds each scan's place in `labels`. A scan is called its likeliest class."""
    called = probabilities.argmax(1)
    right = called == truth
    return {
        "accuracy": scans.share(right),
        "balanced_accuracy": scans.balanced_accuracy(truth, called),
        **{f"recall_{x}": scans.share(right, truth == number) for number, x in enumerate(labels)},
    }


def class_figures(
    scans: Resamples, truth: Array, probabilities: Array, labels: Sequence[str]
) -> dict[str, Estimate]:
    """Each class against the rest, as in "f1_covid", and the plain means, as in "mean_f1"."""
    members, called = [truth == number for number in range(len(labels))], probabilities.argmax(1)
    by_class = [
        _against_the_rest(scans, inside, called == number, probabilities[:, number])
        for number, inside in enumerate(members)
    ]
    figures = {}
    for name in by_class[0]:
        each = [found[name] for found in by_class]
        figures[f"mean_{name}"] = scans.over_classes(each, members)
        figures |= {f"{name}_{label}": x for label, x in zip(labels, each, strict=True)}
    return figures


def _against_the_rest(
    scans: Resamples, positive: Array, called: Array, scores: Array
) -> dict[str, Estimate]:
    """A class that occurs and is never called has precision 0."""
    positives, calls, hits = map(scans.total, (positive, called, positive & called))
    occurs = positives > 0
    return {
        "precision": Estimate(ratio(hits, occurs * calls.clip(1)), calls),
        "specificity": scans.share(~called, ~positive),
        "f1": Estimate(ratio(2 * hits, occurs * (calls + positives)), calls + positives - hits),
        "auc": scans.auc(positive, scores),
    }


def full_report(truth: Array, probabilities: Array, labels: Sequence[str]) -> dict[str, float]:
    """The overall and the classes' figures without intervals, from each scan's label."""
    given = Resamples.once(len(truth)), np.array([*map(labels.index, truth)]), probabilities, labels
    return {name: x.value for name, x in (overall_figures(*given) | class_figures(*given)).items()}


def at_threshold(
    scans: Resamples, positive: Array, scores: Array, threshold: float
) -> dict[str, Estimate]:
    """A scan is called positive from `threshold` up."""
    right = (scores >= threshold) == positive
    return {
        "sensitivity": scans.share(right, positive),
        "specificity": scans.share(right, ~positive),
    }


def predictive_values(
    sensitivity: float, specificity: float, prevalence: float
) -> dict[str, float]:
    """Each is left out where no scan gets that call."""
    found, cleared = sensitivity * prevalence, specificity * (1 - prevalence)
    false_alarms, missed = (1 - specificity) * (1 - prevalence), prevalence - found
    calls = {"positive": (found, false_alarms), "negative": (cleared, missed)}
    return {f"{x}_predictive_value": a / (a + b) for x, (a, b) in calls.items() if a + b > 0}


def threshold_for(sensitivity: float, positive_scores: Array) -> float:
    """The highest threshold that reaches this sensitivity."""
    needed = math.ceil(round(sensitivity * len(positive_scores), 6))
    return float(np.sort(positive_scores)[-max(needed, 1)])


def paired_difference(first_right: Array, second_right: Array, patients: Array) -> dict[str, float]:
    """The gap in accuracy between two models on the same scans, its 95% interval and its p-value.

    The test swaps the two models' results patient by patient, so related scans count once.
    """
    gaps = first_right.astype(float) - second_right
    low, high = percentile_interval(bootstrap(lambda x: {"gap": x.mean(gaps)}, patients)["gap"])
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


def paired_auc_difference(
    positive: Array, first: Array, second: Array, patients: Array
) -> dict[str, float]:
    """The gap in AUC on the same scans, and its 95% interval. Empty if resampling tells nothing."""

    def gap(scans: Resamples) -> dict[str, Estimate]:
        one, other = (scans.auc(positive, scores).values for scores in (first, second))
        return {"gap": Estimate(one - other)}

    found = bootstrap(gap, patients)["gap"]
    if math.isnan(found.value):
        return {}
    low, high = percentile_interval(found)
    return {"difference": found.value, "low": low, "high": high} if low < high else {}
