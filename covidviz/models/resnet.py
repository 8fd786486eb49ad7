"""The first stages of ResNet-18, on which the segmenters and the input check build."""

import torch
from torch import Tensor, nn
from torchvision.models import resnet18

from covidviz.models.pretrained import Pretrained, as_input_of

RESNET18 = Pretrained("timm/resnet18.tv_in1k")


class ResNetStages(nn.ModuleDict):
    def __init__(self, stages: int) -> None:
        with torch.device("meta"):  # the stages that are dropped hold most of the weights
            whole = resnet18()
        names = ["conv1", "bn1", *(f"layer{stage + 1}" for stage in range(stages))]
        super().__init__({name: getattr(whole, name) for name in names})
        self.to_empty(device="cpu")
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.BatchNorm2d):
                layer.reset_parameters()

    def forward(self, images: Tensor) -> list[Tensor]:
        """Feature maps at 1/2, 1/4, 1/8 and so on of the input's size."""
        convolution, norm, *stages = self.values()
        maps = [norm(convolution(as_input_of(self, images))).relu()]
        features = nn.functional.max_pool2d(maps[0], 3, stride=2, padding=1)
        for stage in stages:
            features = stage(features)
            maps.append(features)
        return maps
