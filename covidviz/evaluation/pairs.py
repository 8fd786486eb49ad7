"""How well a Siamese model's verification head tells pairs of one class from other pairs."""

import numpy as np
import torch

from covidviz.metrics.figures import Array
from covidviz.metrics.intervals import with_intervals
from covidviz.models.siamese import Siamese

_PARTNERS = 4  # for each scan


@torch.inference_mode()
def verification_figures(
    network: Siamese, embeddings: Array, classes: Array, patients: Array
) -> dict[str, dict[str, float]]:
    """Each scan is paired with random ones of other patients. The draws are fixed."""
    first = np.arange(len(embeddings)).repeat(_PARTNERS)
    second = np.random.default_rng(0).permutation(first)
    first, second = (side[patients[first] != patients[second]] for side in (first, second))
    same = classes[first] == classes[second]
    if same.all() or not same.any():
        return {}
    pairs = (torch.from_numpy(embeddings[side]) for side in (first, second))
    scores = network.verify(*pairs).softmax(1)[:, 1].numpy()
    return with_intervals(lambda x: {"verification_auc": x.auc(same, scores)}, patients[first])
