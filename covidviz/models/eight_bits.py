"""Predicting with the weights as they are stored, in 8 bits, which doubles an x86 CPU's speed.

Each layer rounds its input to 7 bits, on a scale taken from that input, so nothing needs
calibrating. With all 8, AVX2's sums of two products would overflow.
"""

from itertools import pairwise

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.models.folding import GreyConvolution, gain_and_bias
from covidviz.models.network import Network
from covidviz.models.weights import SCALE, rounded, unpack

_TOP = 127
_LEAST_STEP = 1e-12
_PLAIN_FLOATS = 1.0, 0, torch.float32, "none", (), ""  # the output's scale, zero, type and fusion


def is_supported() -> bool:
    """Elsewhere, as on Apple's and other ARM chips, the weights are expanded to 32 bits."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


class _Convolution(nn.Module):
    """Of what a ReLU gave, which is never negative. It takes in the batch norm that follows it."""

    def __init__(self, layer: nn.Conv2d, scales: Tensor, after: nn.Module | None) -> None:
        super().__init__()
        gain, bias = gain_and_bias(layer, after)
        scales = scales * gain
        self._shape = layer.stride, layer.padding, layer.dilation, layer.groups
        weights = torch.ops.onednn.qconv_prepack(layer.weight, scales, 1.0, 0, *self._shape, None)
        self._weights = weights, scales, torch.zeros(len(scales), dtype=torch.long), bias

    def forward(self, maps: Tensor) -> Tensor:
        return self._one(maps) if len(maps) == 1 else torch.cat([*map(self._one, maps.split(1))])

    def _one(self, maps: Tensor) -> Tensor:
        """A scale shared by a batch would make one scan's answer depend on the others."""
        values = maps.detach().permute(0, 2, 3, 1).contiguous().numpy()
        step = max(float(values.max()) / _TOP, _LEAST_STEP)
        levels = cv2.convertScaleAbs(values.reshape(1, -1), alpha=1 / step).reshape(values.shape)
        whole = torch.from_numpy(np.asarray(levels)).permute(0, 3, 1, 2)
        return torch.ops.onednn.qconv_pointwise(
            whole, step, 0, *self._weights, *self._shape, *_PLAIN_FLOATS
        )


class _Linear(nn.Module):
    """Each token has a scale of its own, as a few of a transformer's dwarf the rest."""

    def __init__(self, layer: nn.Linear, scales: Tensor) -> None:
        super().__init__()
        weights = torch.ops.onednn.qlinear_prepack(layer.weight, None)
        self._weights = weights, scales, torch.zeros(len(scales), dtype=torch.long), None
        self._row_sums = torch.from_numpy(layer.weight.numpy().sum(1, np.int32)) * scales
        self._stored, self._bias = layer.weight.detach(), layer.bias.detach()

    def forward(self, tokens: Tensor) -> Tensor:
        if tokens.requires_grad:  # for a heat map, and the 8-bit product has no gradient
            return F.linear(tokens, self._stored * self._weights[1][:, None], self._bias)
        low = tokens.amin(-1, keepdim=True)
        above = tokens - low
        step = (above.amax(-1, keepdim=True) / _TOP).clamp_min_(_LEAST_STEP)
        levels = cv2.convertScaleAbs(above.div_(step).numpy().reshape(1, -1))
        whole = torch.from_numpy(np.asarray(levels)).view(tokens.shape)
        sums = torch.ops.onednn.qlinear_pointwise(whole, 1.0, 0, *self._weights, *_PLAIN_FLOATS)
        return torch.addcmul(self._bias, low, self._row_sums).addcmul_(sums, step)


def load_for_prediction(network: Network, packed: dict[str, Tensor]) -> None:
    """Give a network its stored weights. Its `heavy_layers` then run in 8 bits, and can't learn."""
    if not is_supported():
        network.load_state_dict(unpack(packed), assign=True)
        return
    state, scales, heavy = dict(packed), {}, set(network.heavy_layers())
    for name, layer in network.named_modules():
        if layer in heavy and (key := f"{name}.weight") in state:
            stored = state.pop(key + SCALE, None)
            state[key], scale = rounded(state[key]) if stored is None else (state[key], stored)
            scales[layer.requires_grad_(False)] = scale.flatten()
    network.load_state_dict(unpack(state), assign=True)

    for parent in [*network.modules()]:
        for (name, layer), (next_name, after) in pairwise([*parent.named_children(), ("", None)]):
            if isinstance(layer, nn.Linear) and layer in scales:
                setattr(parent, name, _Linear(layer, scales[layer]))
            elif isinstance(layer, nn.Conv2d) and (layer in scales or layer.in_channels == 3):
                faster = (
                    _Convolution(layer, scales[layer], after)
                    if layer in scales
                    else GreyConvolution(layer, after, network.spec.input.size)
                )
                setattr(parent, name, faster)
                if isinstance(after, nn.BatchNorm2d):
                    setattr(parent, next_name, nn.Identity())
