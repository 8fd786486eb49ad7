"""Calibrating the combined reading and choosing its inconclusive band, on `val`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from covidviz.datasets.labels import clear_class
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.diagnosis.reading import evidence
from covidviz.metrics.figures import auc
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

    scaling = LogisticRegression(C=100).fit(
        (log_odds @ weights)[:, None], present, chances * len(samples)
    )
    network.linear.weight.copy_(torch.from_numpy(scaling.coef_ * weights))
    network.linear.bias.copy_(torch.from_numpy(scaling.intercept_))

    scores = network(torch.from_numpy(log_odds).float()).numpy()
    reach = np.quantile(
        np.abs(scores - 0.5), recipe.inconclusive_share, weights=chances, method="inverted_cdf"
    )
    network.band.copy_(torch.tensor([0.5 - reach, 0.5 + reach]))
    return {"auc": auc(present, scores), "absent_below": 0.5 - reach, "present_from": 0.5 + reach}
