"""The Siamese paper's two backbones, VGG16 and AlexNet."""

import torch
from torch import Tensor, nn
from torchvision.models import AlexNet_Weights, alexnet, vgg

from covidviz.models.presets import QUICK, THOROUGH, lung_view
from covidviz.models.pretrained import Pretrained, as_input_of
from covidviz.models.siamese import SIAMESE_PAPER, Siamese
from covidviz.models.spec import Spec

_VGG16 = lung_view(128) | {"start": "imagenet", "learning_rate": 1e-4, "head_learning_rate": 1e-3}
_ALEXNET = lung_view(160) | {"batch_norm": True}


class SiameseCNN(Siamese):
    """A backbone that is one sequence of layers, whose blocks end at its poolings."""

    backbone: nn.Sequential
    frozen_layers = 0

    def freeze(self, blocks: int) -> None:
        ends = [i + 1 for i, layer in enumerate(self.backbone) if isinstance(layer, nn.MaxPool2d)]
        self.frozen_layers = [0, *ends, len(self.backbone)][min(blocks, len(ends) + 1)]
        self.backbone[: self.frozen_layers].requires_grad_(False)
        self.caches_frozen = self.frozen_layers > 0

    def frozen(self, images: Tensor) -> Tensor:
        return self.backbone[: self.frozen_layers](as_input_of(self.backbone, images))

    def feature_map(self, inputs: Tensor) -> Tensor:
        return self.backbone[self.frozen_layers :](inputs).float()

    def load_pretrained(self, weights: Pretrained) -> None:
        plain = nn.Sequential(*(x for x in self.backbone if not isinstance(x, nn.BatchNorm2d)))
        weights.load_into(plain, prefix="features.")


class SiameseVGG16(SiameseCNN):
    pretrained = Pretrained("timm/vgg16.tv_in1k")
    presets = {
        "quick": QUICK | _VGG16 | {"frozen_blocks": 4, "draws": 640, "epochs": 6},
        "thorough": THOROUGH | _VGG16 | {"frozen_blocks": 3, "draws": 12000, "epochs": 5},
        "paper": SIAMESE_PAPER,
    }

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, vgg.make_layers(vgg.cfgs["D"][:-1]), 512)


class SiameseAlexNet(SiameseCNN):
    """With `batch_norm`, AlexNet trains well from random weights."""

    pretrained = Pretrained(
        "torchvision AlexNet_Weights.IMAGENET1K_V1", AlexNet_Weights.IMAGENET1K_V1.url
    )
    presets = {
        "quick": QUICK | _ALEXNET | {"draws": 640, "epochs": 12},
        "thorough": THOROUGH | _ALEXNET | {"draws": 4000, "epochs": 30},
        "paper": SIAMESE_PAPER,
    }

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
