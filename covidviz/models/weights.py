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


def is_sound(packed: dict[str, Tensor]) -> bool:
    """For weights without a checksum: training leaves no row of a layer, nor any scale, at zero."""
    return all(
        tensor.isfinite().all() and (tensor.ndim < 2 or tensor.flatten(1).any(1).all())
        for name, tensor in packed.items()
        if name.endswith(("weight", _SCALE))
    )
