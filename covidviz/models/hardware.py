"""The number formats and the memory layout that suit each device."""

import torch


def has_fast_bfloat16(device: torch.device) -> bool:
    """Elsewhere bfloat16 is emulated, and slower than 32 bits."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    in_use = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return in_use and torch.cpu._is_avx512_bf16_supported()


def fastest_precision(device: torch.device) -> torch.dtype:
    """Cards before Ampere, such as the T4, have tensor cores for float16 alone. A GTX has none."""
    if has_fast_bfloat16(device):
        return torch.bfloat16
    has_tensor_cores = (
        device.type == "cuda"
        and torch.cuda.get_device_capability(device) >= (7, 0)
        and "GTX" not in torch.cuda.get_device_name(device)
    )
    return torch.float16 if has_tensor_cores else torch.float32


def memory_format(device: torch.device) -> torch.memory_format:
    """Channels-last is faster, but on MPS batch norm then gives wrong gradients.

    That is pytorch#175189, in releases that covidviz allows.
    """
    return torch.channels_last if device.type in ("cpu", "cuda") else torch.contiguous_format
