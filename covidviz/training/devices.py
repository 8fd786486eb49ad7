"""Choosing where to train."""

import torch

from covidviz.errors import CovidvizError


def choose_device(name: str = "auto", family: str = "") -> torch.device:
    """`name` is auto, cuda, mps or cpu. MPS lacks the sparse product that graph models need."""
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available() and not family.startswith("graph"),
        "cpu": True,
    }
    if name == "auto":
        return torch.device(next(device for device, present in available.items() if present))
    if not available.get(name):
        usable = ", ".join(device for device, present in available.items() if present)
        raise CovidvizError(f"The device '{name}' can't be used here. Choose from {usable}.")
    return torch.device(name)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"CUDA ({torch.cuda.get_device_name(device)})"
    return "Apple MPS" if device.type == "mps" else "CPU"
