"""How weights are stored: safetensors, with large layers in 8 bits. Loading expands them again."""

import torch
from torch import Tensor

_SCALE = ".int8_scale"
_SMALLEST_PACKED = 20_000


def pack(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Round each large layer to -127..127, with one scale per output channel."""
    packed = {}
    for name, tensor in state.items():
        tensor = tensor.detach().cpu().contiguous()
        if name.endswith("weight") and tensor.ndim > 1 and tensor.numel() >= _SMALLEST_PACKED:
            largest = tensor.abs().amax(tuple(range(1, tensor.ndim)), keepdim=True)
            packed[name + _SCALE] = scale = largest.clamp_min(1e-12) / 127
            tensor = (tensor / scale).round().to(torch.int8)
        packed[name] = tensor
    return packed


def unpack(packed: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: tensor * packed[name + _SCALE] if name + _SCALE in packed else tensor
        for name, tensor in packed.items()
        if not name.endswith(_SCALE)
    }
