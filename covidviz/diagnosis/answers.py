"""What each model says of one inspected scan."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import torch

from covidviz.diagnosis.inspection import Inspection
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.families import LESION_FINDER
from covidviz.models.network import Classifier, as_batch
from covidviz.models.segmenter import Segmenter
from covidviz.scans.scan import Mask

CLEAR_LABELS = ("normal", "non-covid")


def clear_label(labels: Iterable[str]) -> str | None:
    """The label that stands for no finding, if there is one."""
    return next((label for label in CLEAR_LABELS if label in labels), None)


@dataclass(frozen=True)
class Answer:
    probabilities: dict[str, float]
    seconds: float

    @property
    def label(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def finding_probability(self) -> float:
        """Of anything but the clear label; for a model without one, of its own answer."""
        clear = clear_label(self.probabilities)
        return 1 - self.probabilities[clear] if clear else self.probabilities[self.label]


@torch.inference_mode()
def ask(checkpoint: Checkpoint, inspection: Inspection) -> Answer:
    network = checkpoint.network(Classifier)
    start = time.perf_counter()
    probabilities = network(as_batch([inspection.view(network.spec.input).image]))[0].exp()
    named = dict(zip(network.spec.labels, probabilities.tolist(), strict=True))
    return Answer(named, time.perf_counter() - start)


def lesion_share(lesions: Mask, lungs: Mask) -> float:
    return float(lesions.sum() / max(1, lungs.sum()))


def find_lesions(inspection: Inspection) -> Mask:
    """Ground glass and consolidation inside the lungs of a CT slice."""
    finder = find_checkpoint(LESION_FINDER, "ct").network(Segmenter)
    return (finder.probabilities(inspection.square, inspection.lungs) > 0.5) & inspection.lungs
