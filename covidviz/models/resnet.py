"""The first stages of ResNet-18, on which the segmenters and the input check build."""

from torch import Tensor, nn

from covidviz.models.pretrained import Pretrained, as_colour

RESNET18 = Pretrained("timm/resnet18.tv_in1k")


class _Block(nn.Module):
    """Two convolutions beside a shortcut. One that widens the maps also halves their size."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, maps: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu_()))
        return change.add_(self.downsample(maps)).relu_()


class ResNetStages(nn.ModuleDict):
    """Its layers are named as torchvision's are, whose weights it takes."""

    def __init__(self, stages: int) -> None:
        super().__init__()
        self["conv1"] = nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False)
        self["bn1"] = nn.BatchNorm2d(64)
        for stage in range(stages):
            width = 64 * 2**stage
            blocks = _Block(max(64, width // 2), width), _Block(width, width)
            self[f"layer{stage + 1}"] = nn.Sequential(*blocks)

    def forward(self, images: Tensor) -> list[Tensor]:
        """Feature maps at 1/2, 1/4, 1/8 and so on of the input's size."""
        convolution, norm, *stages = self.values()
        maps = [norm(convolution(as_colour(images))).relu_()]
        features = nn.functional.max_pool2d(maps[0], 3, stride=2, padding=1)
        for stage in stages:
            features = stage(features)
            maps.append(features)
        return maps
