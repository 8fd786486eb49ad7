"""How well a Siamese model's verification head tells pairs of one class from other pairs."""

from collections.abc import Sequence

import numpy as np
import torch

from covidviz.datasets.samples import Sample
from covidviz.metrics.figures import Array, auc
from covidviz.metrics.intervals import with_intervals
from covidviz.models.siamese import Siamese

_PARTNERS = 4  # for each scan


@torch.inference_mode()
def verification_figures(
    network: Siamese, samples: Sequence[Sample], embeddings: Array
) -> dict[str, dict[str, float]]:
    """Each scan is paired with random ones of other patients. The draws are fixed."""
    labels, patients = np.array([(sample.label, sample.patient) for sample in samples]).T
    first = np.arange(len(samples)).repeat(_PARTNERS)
    second = np.random.default_rng(0).permutation(first)
    first, second = (side[patients[first] != patients[second]] for side in (first, second))
    same = labels[first] == labels[second]
    if same.all() or not same.any():
        return {}
    pairs = (torch.from_numpy(embeddings[side]) for side in (first, second))
    scores = network.verify(*pairs).softmax(1)[:, 1].numpy()
    return with_intervals(
        lambda rows: {"verification_auc": auc(same[rows], scores[rows])}, patients[first]
    )
