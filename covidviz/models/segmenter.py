"""A small U-Net, which is the lung finder and the body of the opacity finder."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.models.network import Network, as_batch
from covidviz.models.pretrained import Pretrained
from covidviz.models.resnet import RESNET18, ResNetStages
from covidviz.models.spec import Spec
from covidviz.models.views import whole_view
from covidviz.scans.scan import Grey, Mask

# Of the largest piece. A CT slice can cut a lung into small pieces; an X-ray shows it whole.
_SPECK_SHARE = {"cxr": 0.12, "ct": 0.04}


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Segmenter(Network):
    """(batch, 1, size, size) to a logit per pixel, of the same shape."""

    pretrained = RESNET18

    def __init__(self, spec: Spec, stages: int = 2) -> None:
        super().__init__(spec)
        self.encoder = ResNetStages(stages)
        widths = [64, 64, 128, 256][: stages + 1] + [96] * (4 - stages)  # at 1/2 to 1/32 the size
        self.down = nn.ModuleList(
            nn.Sequential(_convolution(inputs, 96, 2), _convolution(96, 96))
            for inputs in widths[stages:-1]
        )
        rising = zip(widths[-2::-1], (96, 96, 64, 32), (96, 64, 32, 16), strict=True)
        self.up = nn.ModuleList(_convolution(skip + below, out) for skip, below, out in rising)
        self.head = nn.Sequential(nn.Conv2d(16, 4, 3, padding=1), nn.PixelShuffle(2))

    def heavy_layers(self) -> list[nn.Module]:
        """None on X-ray: there 8 bits move the outline by enough to sway the classifiers."""
        return [] if self.spec.modality == "cxr" else super().heavy_layers()

    def load_pretrained(self, weights: Pretrained) -> None:
        weights.load_into(self.encoder)

    def forward(self, images: Tensor) -> Tensor:
        """A logit for each pixel."""
        return self.decode(self.encoder(images))

    def decode(self, encoded: list[Tensor]) -> Tensor:
        """From the encoder's maps to a logit for each pixel."""
        maps = [*encoded]
        for down in self.down:
            maps.append(down(maps[-1]))
        features = maps.pop()
        for up in self.up:
            features = up(torch.cat([F.interpolate(features, scale_factor=2), maps.pop()], 1))
        return self.head(features).float()

    def losses(self, inputs: Tensor, targets: Tensor, class_weight: float) -> dict[str, Tensor]:
        logits = self(inputs)
        dice = soft_dice(logits.sigmoid(), targets)
        return {
            "loss": F.binary_cross_entropy_with_logits(logits, targets) + 1 - dice,
            "dice": dice,
        }


def soft_dice(marked: Tensor, drawn: Tensor) -> Tensor:
    """Dice over a whole batch, from probabilities, so that it has a gradient."""
    return (2 * (marked * drawn).sum() + 1) / (marked.sum() + drawn.sum() + 1)


@torch.inference_mode()
def find_lungs(finder: Segmenter, square: Grey) -> Mask:
    """The lungs on a square, without specks."""
    view = whole_view(square, finder.spec.input)
    probabilities = finder(as_batch([view.image])).sigmoid()[0, 0].numpy()
    marked = (view.put_back(probabilities) > 0.5).astype(np.uint8)
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(marked)
    areas = statistics[:, cv2.CC_STAT_AREA].copy()
    areas[0] = 0  # the background
    is_lung = areas > areas.max() * _SPECK_SHARE[str(finder.spec.modality)]
    return is_lung[np.asarray(pieces, np.int32)]
