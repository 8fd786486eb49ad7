"""Steps around a convolution that prediction works out once, and folds into its weights."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.models.pretrained import as_colour


@torch.no_grad()
def gain_and_bias(layer: nn.Conv2d, after: nn.Module | None) -> tuple[Tensor, Tensor]:
    """For each output channel, with the layer `after` it taken in if that is a batch norm."""
    bias = torch.zeros(layer.out_channels) if layer.bias is None else layer.bias.detach()
    if not isinstance(after, nn.BatchNorm2d):
        return torch.ones_like(bias), bias
    assert after.running_mean is not None and after.running_var is not None
    gain = after.weight / (after.running_var + after.eps).sqrt()
    return gain, (bias - after.running_mean) * gain + after.bias


class GreyConvolution(nn.Module):
    """A first layer, in a third of the time: the channels of `as_colour` all follow from one."""

    @torch.no_grad()
    def __init__(self, layer: nn.Conv2d, after: nn.Module | None, size: int) -> None:
        super().__init__()
        gain, bias = gain_and_bias(layer, after)
        weight = layer.weight * gain.view(-1, 1, 1, 1)
        black, white = as_colour(torch.tensor([0.0, 1.0]).view(2, 1, 1, 1)).split(1)
        slopes = (white - black) / (white - black)[:, :1]
        offsets = (black - slopes * black[:, :1]).expand(1, 3, size, size)
        self._convolve = partial(F.conv2d, stride=layer.stride, padding=layer.padding)
        self._weight = _channels_last((weight * slopes).sum(1, keepdim=True))
        # A map and not a number, as the padding takes the offsets away along the border.
        self._offsets = _channels_last(self._convolve(offsets, weight, bias))

    def forward(self, colour: Tensor) -> Tensor:
        """As the layer and its batch norm would answer."""
        grey = _channels_last(colour[:, :1])
        return self._convolve(grey, self._weight).add_(self._offsets)


def _channels_last(maps: Tensor) -> Tensor:
    """Unlike `contiguous`, it sets the strides of a single channel too."""
    return torch.empty_like(maps, memory_format=torch.channels_last).copy_(maps)
