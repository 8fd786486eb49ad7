"""The Siamese design: one backbone, a class head and a verification head."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.models.network import Classifier, Trace, class_figures
from covidviz.models.presets import PAPER
from covidviz.models.spec import Spec

SIAMESE_PAPER = PAPER | {
    "start": "imagenet",
    "augmentation": "paper",
    "source_power": 1,
    "optimizer": "sgd",
    "epochs": 30,
}
_HEAD_WIDTH = 128  # the paper doesn't give one
_NEARLY_THE_SAME = 0.2  # of the way to another scan's embedding


def _head(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, _HEAD_WIDTH), nn.ReLU(), nn.Dropout(0.3), nn.Linear(_HEAD_WIDTH, outputs)
    )


class Siamese(Classifier):
    """loss = verification((e1 - e2)^2) + class_weight * (class(e1) + class(e2)).

    An embedding e is the mean of the backbone's last feature map, (batch, width).
    """

    has_embeddings = True
    verification_weight = 1.0  # the paper's ablation sets it to 0

    def __init__(self, spec: Spec, backbone: nn.Module, width: int) -> None:
        super().__init__(spec)
        self.backbone = backbone
        self.class_head = _head(width, len(spec.labels))
        self.verification_head = _head(width, 2)

    def feature_map(self, inputs: Tensor) -> Tensor:
        """(batch, width, rows, columns) in 32 bits, from the output of `frozen`."""
        raise NotImplementedError

    def class_layer(self) -> nn.Module:
        return self.class_head[-1]

    def heads(self) -> list[nn.Module]:
        return [self.class_head, self.verification_head]

    def embed(self, images: Tensor) -> Tensor:
        """From images to (batch, width)."""
        return self.feature_map(self.frozen(images)).mean((2, 3))

    def classify(self, embeddings: Tensor) -> Tensor:
        """Log-probabilities, (batch, labels)."""
        return self.log_probabilities(self.class_head(embeddings))

    def trace(self, images: Tensor) -> Trace:
        feature_map = self.feature_map(self.frozen(images))
        batch, width, rows, columns = feature_map.shape
        places = feature_map.permute(0, 2, 3, 1).reshape(-1, width).requires_grad_()
        scores = self.class_head(places.view(batch, -1, width).mean(1))
        return Trace(scores, places, np.ones((batch, rows, columns), bool))

    def verify(self, first: Tensor, second: Tensor) -> Tensor:
        """Logits of "different class" and "same class" for pairs of embeddings."""
        return self.verification_head((first - second) ** 2).float()

    def losses(self, inputs: Tensor, targets: Tensor, class_weight: float) -> dict[str, Tensor]:
        embeddings = self.feature_map(inputs).mean((2, 3))
        figures = class_figures(self.classify(embeddings), targets)
        verification = self.verification_loss(embeddings, targets.argmax(1))
        loss = self.verification_weight * verification + 2 * class_weight * figures["class_loss"]
        return {"loss": loss, "verification_loss": verification, **figures}

    def verification_loss(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        """Of telling whether each scan and its neighbour in the batch share a class."""
        # Batches are shuffled, so each scan's neighbour is a random partner. Every scan is then
        # once the first and once the second of a pair, for one pass through the backbone.
        partners, same = embeddings.roll(1, 0), (labels == labels.roll(1)).long()
        loss = F.cross_entropy(self.verify(embeddings, partners), same)
        if not self.training:
            return loss
        # Random partners are never alike, which leaves the head guessing at a scan and its copy.
        own = embeddings.detach()
        copies = own.lerp(partners.detach(), torch.rand_like(own[:, :1]) * _NEARLY_THE_SAME)
        return loss + F.cross_entropy(self.verify(own, copies), torch.ones_like(same))
