"""The Siamese networks: one backbone, a class head and a verification head."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.models import alexnet, vgg

from covidviz.models import imagenet
from covidviz.models.network import Classifier, Trace, class_figures
from covidviz.models.spec import Spec

_HEAD_WIDTH = 128  # the paper doesn't give one


def _head(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, _HEAD_WIDTH), nn.ReLU(), nn.Dropout(0.3), nn.Linear(_HEAD_WIDTH, outputs)
    )


class Siamese(Classifier):
    """loss = verification((e1 - e2)^2) + class_weight * (class(e1) + class(e2)).

    An embedding e is the mean of the backbone's last feature map, (batch, width).
    """

    verification_weight = 1.0  # the paper's ablation sets it to 0

    def __init__(self, spec: Spec, backbone: nn.Sequential, width: int) -> None:
        super().__init__(spec)
        self.backbone = backbone
        self.class_head = _head(width, len(spec.labels))
        self.verification_head = _head(width, 2)
        self.frozen_layers = 0

    def freeze(self, blocks: int) -> None:
        ends = [i + 1 for i, layer in enumerate(self.backbone) if isinstance(layer, nn.MaxPool2d)]
        self.frozen_layers = [0, *ends, len(self.backbone)][min(blocks, len(ends) + 1)]
        self.backbone[: self.frozen_layers].requires_grad_(False)

    def class_layer(self) -> nn.Module:
        return self.class_head[-1]

    def frozen(self, images: Tensor) -> Tensor:
        return self.backbone[: self.frozen_layers](imagenet.as_input_of(self.backbone, images))

    def _feature_map(self, inputs: Tensor) -> Tensor:
        return self.backbone[self.frozen_layers :](inputs).float()

    def embed(self, images: Tensor) -> Tensor:
        return self._feature_map(self.frozen(images)).mean((2, 3))

    def trace(self, images: Tensor) -> Trace:
        feature_map = self._feature_map(self.frozen(images))
        batch, width, rows, columns = feature_map.shape
        places = feature_map.permute(0, 2, 3, 1).reshape(-1, width)
        scores = self.class_head(places.view(batch, -1, width).mean(1))
        return Trace(scores, places, np.ones((batch, rows, columns), bool))

    def verify(self, first: Tensor, second: Tensor) -> Tensor:
        """Logits of "different class" and "same class" for pairs of embeddings."""
        return self.verification_head((first - second) ** 2).float()

    def losses(self, inputs: Tensor, targets: Tensor, class_weight: float) -> dict[str, Tensor]:
        embeddings = self._feature_map(inputs).mean((2, 3))
        figures = class_figures(self.log_probabilities(self.class_head(embeddings)), targets)
        # Batches are shuffled, so each scan's neighbour is a random partner. Every scan is then
        # once the first and once the second of a pair, for one pass through the backbone.
        labels = targets.argmax(1)
        same = (labels == labels.roll(1)).long()
        verification = F.cross_entropy(self.verify(embeddings, embeddings.roll(1, 0)), same)
        loss = self.verification_weight * verification + 2 * class_weight * figures["class_loss"]
        return {"loss": loss, "verification_loss": verification, **figures}


class SiameseVGG16(Siamese):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, vgg.make_layers(vgg.cfgs["D"][:-1]), 512)

    def load_imagenet(self) -> str:
        return imagenet.load_imagenet_into(self.backbone, imagenet.VGG16, prefix="features.")


class SiameseAlexNet(Siamese):
    """With `batch_norm`, AlexNet trains well from random weights."""

    def __init__(self, spec: Spec) -> None:
        with torch.device("meta"):  # its dense layers, which are dropped, are 95% of its weights
            features = alexnet().features[:-1]
        layers: list[nn.Module] = []
        for layer in features.to_empty(device="cpu"):
            layers.append(layer)
            if isinstance(layer, nn.Conv2d):
                layer.reset_parameters()
                layers.extend([nn.BatchNorm2d(layer.out_channels)] if spec.batch_norm else [])
        super().__init__(spec, nn.Sequential(*layers), 256)

    def load_imagenet(self) -> str:
        plain = nn.Sequential(*(x for x in self.backbone if not isinstance(x, nn.BatchNorm2d)))
        return imagenet.load_imagenet_into(plain, imagenet.ALEXNET, prefix="features.")
