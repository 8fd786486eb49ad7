"""One pair of scans through a Siamese network, with its three losses."""

from dataclasses import dataclass

import torch
from torch import Tensor

from covidviz.models.siamese import Siamese
from covidviz.scans.scan import Floats


@dataclass(frozen=True)
class PairLosses:
    """The class loss of each scan, and the verification loss of the pair."""

    squared_difference: Floats
    first: float
    second: float
    verification: float

    def total(self, class_weight: float) -> float:
        """The paper's loss, whose lambda is `class_weight`."""
        return self.verification + class_weight * (self.first + self.second)


@torch.inference_mode()
def pair_losses(network: Siamese, embeddings: Tensor, labels: tuple[str, str]) -> PairLosses:
    """`embeddings` is (2, width). Each loss is minus the log of the right answer's probability."""
    classes = network.classify(embeddings)
    first, second = (
        -row[network.spec.labels.index(x)].item() for row, x in zip(classes, labels, strict=True)
    )
    sameness = network.verify(embeddings[0], embeddings[1]).log_softmax(0)
    difference = (embeddings[0] - embeddings[1]) ** 2
    return PairLosses(
        difference.numpy(), first, second, -sameness[int(labels[0] == labels[1])].item()
    )
