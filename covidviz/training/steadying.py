"""Teaching a Siamese model's class head to answer a processed film as it does the plain one."""

from collections.abc import Sequence

import torch
from torch import Tensor

from covidviz.datasets.samples import Sample
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.models.network import as_batch
from covidviz.models.siamese import Siamese
from covidviz.progress import track
from covidviz.training.draws import draw, draw_chances
from covidviz.training.processing import processed
from covidviz.training.recipe import Recipe

_STEPS, _LEARNING_RATE = 200, 3e-4


@torch.no_grad()
def embedded_pairs(network: Siamese, samples: Sequence[Sample], recipe: Recipe) -> Tensor:
    """(films, 2, width): the embeddings of some whole films, plain and processed."""
    films = [sample for sample in samples if not sample.lungs_only]
    numbers = draw(draw_chances(films, recipe), recipe.steady_draws).tolist()
    pairs = []
    for number in track(numbers, "Processing films"):
        plain = inspect_sample(films[number], recipe.modality)
        pair = plain, processed(plain, recipe.processed_copies)  # one that training has not seen
        images = as_batch([one.view(network.spec.input).image for one in pair])
        pairs.append(network.embed(images.to(network.device)))
    return torch.stack(pairs)


def steady_class_head(network: Siamese, pairs: Tensor) -> None:
    """Both of a pair are trained towards the scores that the plain one has now."""
    wanted = network.class_head(pairs[:, :1]).detach()
    optimizer = torch.optim.Adam(network.class_head.parameters(), _LEARNING_RATE)
    for _ in range(_STEPS):
        optimizer.zero_grad()
        (network.class_head(pairs) - wanted).square().mean().backward()
        optimizer.step()
