"""Scaling the combined reading and choosing its inconclusive band, on `val`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from covidviz.datasets.labels import clear_class
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.diagnosis.reading import evidence
from covidviz.metrics.figures import Array, auc
from covidviz.models.combiner import Combiner
from covidviz.progress import track
from covidviz.training.draws import draw_chances
from covidviz.training.recipe import Recipe


@torch.no_grad()
def fit_reading(network: Combiner, recipe: Recipe, samples: Sequence[Sample]) -> dict[str, float]:
    """Only a scale and an offset are fitted. The members' relative weights come from the recipe.

    `val` shares its sources with `train`, so weights fitted on it would favour whichever model
    knows those hospitals best.
    """
    inspections = (inspect_sample(s, recipe.modality) for s in track(samples, "Asking the models"))
    log_odds = np.array([evidence(network, inspection) for inspection in inspections])
    present = np.array([not clear_class([sample.label]) for sample in samples])
    by_finding = [replace(s, label=str(found)) for s, found in zip(samples, present, strict=True)]
    chances = draw_chances(by_finding, recipe).numpy()
    weights = np.array([recipe.members[name] for name in network.members])

    scaling = LogisticRegression(alpha=0.01).fit(
        (log_odds @ weights)[:, None], present, chances * len(samples)
    )
    network.linear.weight.copy_(torch.from_numpy(scaling.coef_ * weights))
    network.linear.bias.copy_(torch.from_numpy(scaling.intercept_))

    scores = network(torch.from_numpy(log_odds).float()).numpy()
    absent_below, present_from = _band(present, scores, recipe)
    network.band.copy_(torch.tensor([absent_below, present_from]))
    return {"auc": auc(present, scores), "absent_below": absent_below, "present_from": present_from}


def _band(present: Array, scores: Array, recipe: Recipe) -> tuple[float, float]:
    """The upper end limits false alarms, and the lower end the share that is inconclusive."""
    high = max(float(np.quantile(scores[~present], 1 - recipe.false_alarm_share)), 0.55)
    absent_share = max(0, (scores < high).mean() - recipe.inconclusive_share)
    return min(float(np.quantile(scores, absent_share)), 0.45), high
