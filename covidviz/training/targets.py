"""What a network should answer for a training scan."""

import math

import numpy as np

from covidviz.datasets.labels import clear_class
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.inspection import Inspection
from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import Checkpoint
from covidviz.models.network import Network
from covidviz.models.opacity_finder import OpacityFinder
from covidviz.models.segmenter import Segmenter
from covidviz.scans.scan import Mask


def target_masks(network: Network, sample: Sample, inspection: Inspection) -> list[Mask]:
    """A finder's masks, on the square."""
    if isinstance(network, OpacityFinder):
        return [sample.mask(sample.lesion_mask), inspection.lungs]
    return [sample.mask(sample.lung_mask)] if isinstance(network, Segmenter) else []


def target_values(
    network: Network, sample: Sample, inspection: Inspection, teacher: Checkpoint | None
) -> list[float]:
    """A classifier's share for each label, or what the opacity finder knows beside its masks."""
    if isinstance(network, OpacityFinder):
        share = known_share(sample)
        is_drawn = sample.lesion_mask is not None or share == 0
        return [is_drawn, math.nan if share is None else share]
    labels = network.spec.labels
    given = np.array([label == sample.label for label in labels], float)
    if teacher is None:
        return given.tolist()
    if teacher.card.spec.labels != labels:
        raise CovidvizError(f"The teacher {teacher.name} knows other classes than these.")
    # Many labels are noisy, and a teacher softens the ones that it disagrees with.
    taught = np.array([*ask(teacher, inspection).probabilities.values()])
    return ((given + taught) / 2).tolist()


def known_share(sample: Sample) -> float | None:
    """The share of lung with opacity, where it is given or the label says that there is none."""
    if sample.opacity_share is None and clear_class([sample.label]):
        return 0
    return sample.opacity_share
