"""The Siamese paper's two backbones, VGG16 and AlexNet, laid out as torchvision has them."""

from torch import Tensor, nn

from covidviz.models.presets import QUICK, THOROUGH, lung_view
from covidviz.models.pretrained import Pretrained, as_colour
from covidviz.models.siamese import SIAMESE_PAPER, Siamese
from covidviz.models.spec import Spec

_VGG16 = lung_view(128) | {"start": "imagenet", "learning_rate": 1e-4, "head_learning_rate": 1e-3}
_VGG16_BLOCKS = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # width, and convolutions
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
        return self.backbone[: self.frozen_layers](as_colour(images))

    def feature_map(self, inputs: Tensor) -> Tensor:
        return self.backbone[self.frozen_layers :](inputs).float()

    def load_pretrained(self, weights: Pretrained) -> None:
        plain = nn.Sequential(*(x for x in self.backbone if not isinstance(x, nn.BatchNorm2d)))
        weights.load_into(plain, prefix="features.")


class SiameseVGG16(SiameseCNN):
    """VGG16's thirteen convolutions, without its last pooling and its dense layers."""

    pretrained = Pretrained("timm/vgg16.tv_in1k")
    presets = {
        "quick": QUICK | _VGG16 | {"frozen_blocks": 4, "draws": 640, "epochs": 6},
        "thorough": THOROUGH | _VGG16 | {"frozen_blocks": 3, "draws": 12000, "epochs": 5},
        "paper": SIAMESE_PAPER,
    }

    def __init__(self, spec: Spec) -> None:
        layers: list[nn.Module] = []
        inputs = 3
        for width, convolutions in _VGG16_BLOCKS:
            for _ in range(convolutions):
                layers += nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU(inplace=True)
                inputs = width
            layers.append(nn.MaxPool2d(2))
        super().__init__(spec, nn.Sequential(*layers[:-1]), inputs)


class SiameseAlexNet(SiameseCNN):
    """With `batch_norm`, AlexNet trains well from random weights."""

    pretrained = Pretrained(
        "torchvision AlexNet_Weights.IMAGENET1K_V1",
        "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth",
    )
    presets = {
        "quick": QUICK | _ALEXNET | {"draws": 640, "epochs": 12},
        "thorough": THOROUGH | _ALEXNET | {"draws": 4000, "epochs": 30},
        "paper": SIAMESE_PAPER,
    }

    def __init__(self, spec: Spec) -> None:
        def stage(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> list[nn.Module]:
            convolution = nn.Conv2d(inputs, outputs, size, stride, padding=min(2, size // 2))
            norm = [nn.BatchNorm2d(outputs)] if spec.batch_norm else []
            return [convolution, *norm, nn.ReLU(inplace=True)]

        backbone = nn.Sequential(
            *(*stage(3, 64, 11, 4), nn.MaxPool2d(3, 2)),
            *(*stage(64, 192, 5), nn.MaxPool2d(3, 2)),
            *(*stage(192, 384), *stage(384, 256), *stage(256, 256)),
        )
        super().__init__(spec, backbone, 256)
