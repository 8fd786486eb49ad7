"""What each classifier says of one inspected scan."""

import time
from dataclasses import dataclass

import numpy as np
import torch

from covidviz.datasets.labels import clear_class
from covidviz.diagnosis.inspection import Inspection
from covidviz.models.checkpoints import Checkpoint
from covidviz.models.network import Classifier, as_batch
from covidviz.models.siamese import Siamese
from covidviz.models.spec import Spec
from covidviz.models.views import View
from covidviz.scans.scan import Floats


def clear_label(spec: Spec) -> str | None:
    """The model's label that stands for no finding, if it has one."""
    return spec.clear_label or clear_class(spec.labels)


@dataclass(frozen=True, eq=False)
class Answer:
    """One classifier's probability for each of its labels, and how long it took."""

    probabilities: dict[str, float]
    seconds: float
    clear_label: str | None = None
    embedding: Floats | None = None  # from a Siamese model

    @property
    def label(self) -> str:
        """The likeliest."""
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def finding_probability(self) -> float:
        """Of anything but the clear label; for a model without one, of its own answer."""
        if self.clear_label is None:
            return self.probabilities[self.label]
        return 1 - self.probabilities[self.clear_label]


@torch.inference_mode()
def ask(checkpoint: Checkpoint, inspection: Inspection) -> Answer:
    """Run a stored classifier on its own view of the scan."""
    network = checkpoint.network(Classifier)
    spec, start = network.spec, time.perf_counter()

    def run(view: View) -> list[np.ndarray]:
        images = as_batch([view.image])
        if not isinstance(network, Siamese):
            return [network(images)[0].exp().numpy()]
        embeddings = network.embed(images)
        return [network.classify(embeddings)[0].exp().numpy(), embeddings[0].numpy()]

    probabilities, *embedding = inspection.through(checkpoint, run)
    named = dict(zip(spec.labels, probabilities.tolist(), strict=True))
    return Answer(named, time.perf_counter() - start, clear_label(spec), *embedding)
