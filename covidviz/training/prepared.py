"""Samples turned into a model's view once, and kept on disk so that memory stays bounded."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from covidviz.datasets.samples import Sample
from covidviz.diagnosis.samples import cached_lungs
from covidviz.models.families import LESION_FINDER, LUNG_FINDER
from covidviz.models.spec import Spec
from covidviz.models.views import make_view
from covidviz.progress import track
from covidviz.scans.fingerprints import fingerprint
from covidviz.scans.scan import Grey
from covidviz.training.disk_array import DiskArray


class PreparedSamples:
    def __init__(self, samples: Sequence[Sample], spec: Spec) -> None:
        self.samples = samples
        self._planes = DiskArray()
        fingerprints = []
        for sample in track(samples, "Preparing scans"):
            square = sample.square()
            self._planes.extend(_planes(sample, square, spec)[None])
            fingerprints.append(fingerprint(square))
        self.fingerprints = torch.from_numpy(np.stack(fingerprints))

    def planes(self, numbers: Tensor, device: torch.device) -> Tensor:
        """(batch, planes, size, size) in 0..1: picture, view weight and a segmenter's target."""
        return self._planes.take(numbers, device).float() / 255

    def images(self, numbers: Tensor, device: torch.device) -> Tensor:
        return as_input(self.planes(numbers, device))


def as_input(planes: Tensor) -> Tensor:
    return planes[:, :1] * planes[:, 1:2]


def _planes(sample: Sample, square: Grey, spec: Spec) -> Grey:
    lungs = None
    if sample.lungs_only:
        lungs = sample.mask(sample.lung_mask)
    elif spec.input.view == "lungs" and spec.modality:
        lungs = cached_lungs(square, spec.modality)
    view = make_view(square, spec.input, lungs, widen=not sample.lungs_only)
    planes = [view.unmasked, view.weight]
    if spec.family == LUNG_FINDER:
        planes.append(view.take(sample.mask(sample.lung_mask)))
    elif spec.family == LESION_FINDER:
        planes.append(view.take(sample.mask(sample.lesion_mask)))
    return np.stack(planes)
