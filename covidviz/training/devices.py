"""Choosing where to train."""

import torch

from covidviz.errors import CovidvizError
from covidviz.models.families import family_named
from covidviz.models.network import Network


def choose_device(name: str = "auto", family: str = "") -> torch.device:
    """`name` is auto, cuda, mps or cpu. The device must be one that the `family` can train on."""
    here = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    kind = family_named(family).network if family else Network
    available = {device: here.get(device, True) for device in kind.devices}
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
