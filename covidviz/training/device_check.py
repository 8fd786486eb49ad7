"""Whether a device computes what the CPU does, and how fast, on a few steps of each family."""

import copy
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from covidviz.errors import explain, is_expected
from covidviz.models.families import FAMILIES, build_network
from covidviz.models.network import Classifier, Network, as_batch, mixed_precision
from covidviz.models.opacity_finder import OpacityFinder
from covidviz.models.segmenter import Segmenter
from covidviz.models.spec import InputSettings, Spec
from covidviz.progress import track
from covidviz.scans.framing import resize
from covidviz.scans.phantom import draw_phantom
from covidviz.training.ahead import Batch, built_ahead
from covidviz.training.devices import describe_device, usable_devices
from covidviz.training.recipe import Recipe
from covidviz.training.steps import Learner

# The input check and the reading have no epochs, and are fitted on the CPU.
TRAINED_BY_STEPS = tuple(
    name for name, x in FAMILIES.items() if issubclass(x.network, Classifier | Segmenter)
)
_SIZE, _BATCH_SIZE = 96, 8
SETTING = (
    "Gaps are from the CPU's results in 32 bits. Speeds are for all layers, on batches of "
    f"{_BATCH_SIZE} phantom slices at {_SIZE} px."
)
# Rounding tips a few ReLUs and poolings, and 16 bits hold three digits. Wrong kernels miss by more.
_LOSS_TOLERANCE, _GRADIENT_TOLERANCE = 0.01, 0.1
_STEPS_ON_CPU, _STEPS_ON_GPU = 2, 20


@dataclass(frozen=True)
class Check:
    """One family on one device. Gaps are relative to the CPU's results in 32 bits."""

    model: str
    device: str
    precision: str = ""
    loss_gap: float | None = None  # in the device's own precision
    gradient_gap: float | None = None  # of the worst layer, in 32 bits
    scans_per_second: float | None = None
    fault: str = ""

    def row(self) -> dict[str, str]:
        """For a table."""

        def shown(value: float | None, style: str) -> str:
            return "" if value is None else format(value, style)

        return {
            "model": self.model,
            "device": self.device,
            "precision": self.precision,
            "loss gap": shown(self.loss_gap, ".2%"),
            "gradient gap": shown(self.gradient_gap, ".2%"),
            "scans a second": shown(self.scans_per_second, ",.0f"),
            "result": self.fault or "ok",
        }


def check_devices(models: Sequence[str] = TRAINED_BY_STEPS) -> Iterator[Check]:
    """Each family on each device that it can use here."""
    pairs = [(model, name) for model in models for name in usable_devices(model)]
    for model, name in track(pairs, "Checking devices"):
        yield check_device(model, torch.device(name))


def check_device(
    model: str, device: torch.device, *, size: int = _SIZE, batch_size: int = _BATCH_SIZE
) -> Check:
    """One family on one device. A failure is a result, and raises nothing."""
    try:
        return _check(model, device, size, batch_size)
    except RuntimeError as error:  # a kernel that fails is a result
        fault = explain(error) if is_expected(error) else str(error).partition("\n")[0]
        return Check(model, describe_device(device), fault=fault)


def _check(model: str, device: torch.device, size: int, batch_size: int) -> Check:
    torch.manual_seed(0)
    on_cpu = build_network(
        Spec(
            family=model,
            modality="ct",
            labels=("clear", "opacity"),
            input=InputSettings(size=size),
            batch_norm=True,
            presence=True,
        )
    )
    images, targets = _phantom_batch(on_cpu, batch_size)
    network = copy.deepcopy(on_cpu).on(device)
    batch = images.to(device), targets.to(device)

    loss = _loss(on_cpu, images, targets)
    with torch.no_grad(), mixed_precision(network):
        loss_gap = abs(_loss(network, *batch).item() / loss.item() - 1)
    gradient_gap = None
    if device.type != "cpu":
        loss.backward()
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            _loss(network, *batch).backward()
        gradient_gap = _gradient_gap(network, on_cpu)
    speed, has_learnt = _train(network, batch)

    faults = {
        "its loss differs from the CPU's": not loss_gap < _LOSS_TOLERANCE,
        "its gradients differ from the CPU's": not (gradient_gap or 0) < _GRADIENT_TOLERANCE,
        "its steps gave no usable weights": not has_learnt,
    }
    return Check(
        model,
        describe_device(device),
        str(network.precision).removeprefix("torch."),
        loss_gap,
        gradient_gap,
        speed,
        "; ".join(fault for fault, found in faults.items() if found),
    )


def _phantom_batch(network: Network, count: int) -> Batch:
    phantom, size = draw_phantom(patches=9), network.spec.input.size
    slices = (phantom.ct_slice(height).pixels for height in np.linspace(0.4, 0.7, count))
    images = as_batch([resize(pixels, size, size) for pixels in slices])
    images = images * 0.9 + torch.rand_like(images) * 0.1  # devices break a pooling's ties apart
    if isinstance(network, Classifier):
        return images, torch.eye(2)[torch.arange(count) % 2]
    mask = (images < 0.4).float()
    if isinstance(network, OpacityFinder):  # opacity, lungs, "it is drawn" and the share
        return images, torch.cat([mask, mask, torch.ones_like(mask), torch.ones_like(mask)], 1)
    return images, mask


def _loss(network: Network, images: Tensor, targets: Tensor) -> Tensor:
    """As in training, but without dropout, which each device draws in its own way."""
    for layer in network.eval().modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.train()
    return network.losses(network.frozen(images), targets, 0.5)["loss"]


def _gradient_gap(network: Network, on_cpu: Network) -> float:
    """Biases are left out: before a batch norm, a bias's gradient is all rounding."""
    gaps = []
    for (name, ours), theirs in zip(on_cpu.named_parameters(), network.parameters(), strict=True):
        if name.endswith("weight") and ours.grad is not None and ours.grad.any():
            found = torch.zeros(()) if theirs.grad is None else theirs.grad.cpu()
            gaps.append((found - ours.grad).double().norm() / ours.grad.double().norm())
    return torch.stack(gaps).max().item()


def _train(network: Network, batch: Batch) -> tuple[float, bool]:
    """Scans a second, and whether the weights have moved and are still numbers."""
    images, targets = batch
    learner = Learner(network.train(), Recipe(model=network.spec.family, learning_rate=1e-4))
    before = [parameter.detach().clone() for parameter in network.parameters()]

    def take_steps(count: int) -> float:
        batches = ((network.frozen(images.clone()), targets) for _ in range(count))
        losses = [learner.step(*x)["loss"] for x in built_ahead(network, batches)]
        return losses[-1].item()  # which waits for the device

    take_steps(1)  # the first loads the kernels
    steps = _STEPS_ON_CPU if network.device.type == "cpu" else _STEPS_ON_GPU
    began = time.perf_counter()
    loss = take_steps(steps)
    speed = steps * len(images) / (time.perf_counter() - began)
    return speed, math.isfinite(loss) and not all(map(torch.equal, before, network.parameters()))
