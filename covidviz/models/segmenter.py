"""A small U-Net, trained as the lung finder and as the lesion finder."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.models.network import Network, as_batch
from covidviz.models.resnet import ResNetStages
from covidviz.models.spec import Spec
from covidviz.models.views import make_view
from covidviz.scans.scan import Floats, Grey, Mask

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

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.encoder = ResNetStages(2)
        self.down = nn.ModuleList(
            nn.Sequential(_convolution(inputs, 96, 2), _convolution(96, 96)) for inputs in (128, 96)
        )
        self.up = nn.ModuleList(
            _convolution(*widths) for widths in [(192, 96), (224, 64), (128, 32), (96, 16)]
        )
        self.head = nn.Sequential(nn.Conv2d(16, 4, 3, padding=1), nn.PixelShuffle(2))

    def load_imagenet(self) -> str:
        return self.encoder.load_imagenet()

    def forward(self, images: Tensor) -> Tensor:
        maps = self.encoder(images)
        for down in self.down:
            maps.append(down(maps[-1]))
        features = maps.pop()
        for up in self.up:
            features = up(torch.cat([F.interpolate(features, scale_factor=2), maps.pop()], 1))
        return self.head(features).float()

    def losses(self, inputs: Tensor, targets: Tensor, class_weight: float) -> dict[str, Tensor]:
        logits = self(inputs)
        marked = logits.sigmoid()
        dice = (2 * (marked * targets).sum() + 1) / (marked.sum() + targets.sum() + 1)
        return {
            "loss": F.binary_cross_entropy_with_logits(logits, targets) + 1 - dice,
            "dice": dice,
        }

    @torch.inference_mode()
    def probabilities(self, square: Grey, lungs: Mask | None = None) -> Floats:
        """For each pixel of the square, the probability that it is marked."""
        view = make_view(square, self.spec.input, lungs)
        logits = self(as_batch([view.image]).to(next(self.parameters()).device))
        return view.put_back(logits.sigmoid()[0, 0].cpu().numpy())


def find_lungs(finder: Segmenter, square: Grey) -> Mask:
    marked = (finder.probabilities(square) > 0.5).astype(np.uint8)
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(marked)
    areas = statistics[:, cv2.CC_STAT_AREA].copy()
    areas[0] = 0  # the background
    return np.asarray((areas > areas.max() * _SPECK_SHARE[str(finder.spec.modality)])[pieces])
