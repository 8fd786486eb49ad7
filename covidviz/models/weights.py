"""How weights are stored: safetensors, with large layers in 8 bits."""

import torch
from torch import Tensor

SCALE = ".int8_scale"
_SMALLEST_PACKED = 20_000


def rounded(weight: Tensor) -> tuple[Tensor, Tensor]:
    """A layer's weights as -127..127, and the scale of each output channel."""
    scale = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True).clamp_min(1e-12) / 127
    return (weight / scale).round().to(torch.int8), scale


def pack(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """With each large layer `rounded`."""
    packed = {}
    for name, tensor in state.items():
        packed[name] = tensor = tensor.detach().cpu().contiguous()
        if name.endswith("weight") and tensor.ndim > 1 and tensor.numel() >= _SMALLEST_PACKED:
            packed[name], packed[name + SCALE] = rounded(tensor)
    return packed


def unpack(packed: dict[str, Tensor]) -> dict[str, Tensor]:
    """With each layer that has a scale in 32 bits again."""
    return {
        name: tensor * packed[name + SCALE] if name + SCALE in packed else tensor
        for name, tensor in packed.items()
        if not name.endswith(SCALE)
    }


def is_sound(packed: dict[str, Tensor]) -> bool:
    """For weights without a checksum: training leaves no row of a layer, nor any scale, at zero."""
    return all(
        tensor.isfinite().all() and (tensor.ndim < 2 or tensor.flatten(1).any(1).all())
        for name, tensor in packed.items()
        if name.endswith(("weight", SCALE))
    )
