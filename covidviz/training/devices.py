"""Choosing where to train."""

import shutil
import warnings
from functools import cache
from typing import NamedTuple

import torch
import torch.nn.functional as F

from covidviz.errors import CovidvizError, is_out_of_memory
from covidviz.models.families import family_named
from covidviz.models.network import Network

_INSTALL = (
    "pip install --force-reinstall torch torchvision --index-url https://download.pytorch.org/whl/"
)
_OLDEST_FOR_CUDA_13 = (7, 5)  # the default wheel has no kernels for a GTX 10xx or a V100
_DEVICE_ERRORS = (RuntimeError, torch.cuda.DeferredCudaCallError)


class Availability(NamedTuple):
    """Whether a device can be trained on."""

    works: bool
    fault: str = ""  # where the hardware is there: why it doesn't work, and what to do


def usable_devices(family: str = "") -> list[str]:
    """Those that work here and that the `family` can train on, the fastest first."""
    return [name for name in _devices_of(family) if availability(name).works]


def device_faults(family: str = "") -> list[str]:
    """Why a GPU that the `family` would take is passed over."""
    return [fault for name in _devices_of(family) if (fault := availability(name).fault)]


def choose_device(name: str = "auto", family: str = "") -> torch.device:
    """`name` is auto, cuda, mps or cpu. The device must be one that the `family` can train on."""
    if name == "auto":
        return torch.device(usable_devices(family)[0])
    if name not in _devices_of(family):
        cause = f"{family or 'covidviz'} can't train on the device '{name}'."
    elif (found := availability(name)).works:
        return torch.device(name)
    else:
        cause = f"The device '{name}' can't be used here. {found.fault}".strip()
    raise CovidvizError(f"{cause} Choose from {', '.join(usable_devices(family))}.")


def describe_device(device: torch.device) -> str:
    """For people, such as "CUDA (Tesla T4)"."""
    if device.type == "cuda":
        return f"CUDA ({torch.cuda.get_device_name(device)})"
    return "Apple MPS" if device.type == "mps" else device.type.upper()


def _devices_of(family: str) -> tuple[str, ...]:
    return (family_named(family).network if family else Network).devices


def availability(name: str) -> Availability:
    """`is_available` only finds a driver and a card, so one operation is tried as well."""
    try:
        return _lasting_availability(name)
    except _DEVICE_ERRORS:  # not remembered, since another program may soon free the memory
        return Availability(False, "The GPU's memory is full. Close the programs that use it.")


@cache
def _lasting_availability(name: str) -> Availability:
    if name == "cpu":
        return Availability(True)
    with warnings.catch_warnings(action="ignore"):  # the fault says it more briefly
        if not torch.get_device_module(name).is_available():
            return Availability(False, _driver_fault() if name == "cuda" else "")
        try:
            _try_out(torch.device(name))
        except _DEVICE_ERRORS as error:
            if is_out_of_memory(error):
                raise
            return Availability(False, _kernel_fault(name, error))
    return Availability(True)


def _try_out(device: torch.device) -> None:
    """Torch's own kernels, cuDNN's and cuBLAS's. Reading the result waits for their errors."""
    ones = torch.ones(1, 1, 4, 4, device=device)
    (F.conv2d(ones, ones)[0, 0] @ ones[0, 0, :1]).sum().item()


def _driver_fault() -> str:
    if not shutil.which("nvidia-smi"):
        return ""
    if torch.version.cuda is None:  # as PyPI's wheel for Windows is
        return (
            "There is an NVIDIA driver, but this torch was built without CUDA. To use the GPU, "
            f"run `{_INSTALL}cu130`, or for a GTX 10xx or V100 the same with cu126."
        )
    return (
        f"There is an NVIDIA driver, but torch finds no GPU that runs CUDA {torch.version.cuda}. "
        f"Update the driver, or run `{_INSTALL}cu126`."
    )


def _kernel_fault(name: str, error: Exception) -> str:
    said = str(error).partition("\n")[0].rstrip(".")
    if name != "cuda":
        return f"The Apple GPU failed at a simple operation ({said}). Update macOS and torch."
    try:
        card, capability = torch.cuda.get_device_name(), torch.cuda.get_device_capability()
    except _DEVICE_ERRORS:
        return f"The GPU did not start ({said}). Update its driver, or restart the computer."
    build = "cu126" if capability < _OLDEST_FOR_CUDA_13 else "cu130"
    return (
        f"This build of torch can't run on the {card} ({said}). To use it, run `{_INSTALL}{build}`."
    )
