"""Which scans a run draws."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from covidviz.datasets.samples import Sample
from covidviz.training.recipe import Recipe


def draw_chances(samples: Sequence[Sample], recipe: Recipe, *, balance: bool = True) -> Tensor:
    """Each sample's chance of being drawn: classes even, and sources within a class evened out.

    With a two-stage head it is the first stage that matters, so the clear label has its own share.
    Without `balance`, only the recipe's `source_weights` count.
    """
    weights = [recipe.source_weights.get(sample.source, 1) for sample in samples]
    if balance:
        sizes = Counter((sample.label, sample.source) for sample in samples)
        totals = dict.fromkeys((label for label, _ in sizes), 0.0)
        for number, sample in enumerate(samples):
            weights[number] *= sizes[sample.label, sample.source] ** (recipe.source_power - 1)
            totals[sample.label] += weights[number]
        clear = (len(totals) - 1) * recipe.clear_share / (1 - recipe.clear_share) or 1
        weights = [
            weight / totals[sample.label] * (clear if sample.label == recipe.clear_label else 1)
            for weight, sample in zip(weights, samples, strict=True)
        ]
    chances = torch.tensor(weights, dtype=torch.float64)
    return chances / chances.sum()


def draw(chances: Tensor, count: int) -> Tensor:
    """`count` sample numbers in random order, each as near to its expected number as can be."""
    order = torch.randperm(len(chances))
    marks = (torch.arange(count) + torch.rand(1, dtype=torch.float64)) / count
    drawn = torch.searchsorted(chances[order].cumsum(0), marks).clamp_max(len(chances) - 1)
    return order[drawn][torch.randperm(count)]
