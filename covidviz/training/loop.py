"""The one training loop. It saves its state after each epoch, and resumes from there."""

import json
import math
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from covidviz.errors import CovidvizError
from covidviz.models.network import Network, mixed_precision
from covidviz.progress import Stopped, advance
from covidviz.storage import write_atomically
from covidviz.training.batches import Batches
from covidviz.training.recipe import Recipe

Epoch = dict[str, dict[str, float]]  # "train" and "val", each with its mean figures
_WARM_UP = 0.05


def fit(
    network: Network,
    recipe: Recipe,
    training: Batches,
    validation: Batches | None,
    *,
    state_file: Path | None = None,
    on_epoch: Callable[[list[Epoch]], None] = lambda history: None,
) -> list[Epoch]:
    """Train, and leave `network` at the epoch that the recipe keeps, even if stopped.

    Returns the history up to that epoch. Without `validation`, the last epoch is kept.
    """
    optimizer = _optimizer(network, recipe)
    history: list[Epoch] = []
    best: dict[str, Tensor] = {}
    if state_file and state_file.is_file():
        history, best = _resume(state_file, network, optimizer)
    try:
        for number in range(len(history), recipe.epochs):
            epoch = {"train": _train_epoch(network, recipe, training, optimizer, number)}
            if validation is not None:
                epoch["val"] = _validate(network.eval(), recipe, validation)
            if not all(math.isfinite(part["loss"]) for part in epoch.values()):
                raise CovidvizError("The loss is no longer a number. Try a lower learning rate.")
            history.append(epoch)
            if _kept(history, recipe) is epoch:
                best = {name: tensor.clone() for name, tensor in network.state_dict().items()}
            if state_file:
                _save(state_file, network, optimizer, history, best)
            on_epoch(history)
    except Stopped:
        if not history or state_file is None:
            raise
    network.eval().load_state_dict(best)
    return history[: history.index(_kept(history, recipe)) + 1]


@torch.no_grad()
def _validate(network: Network, recipe: Recipe, batches: Batches) -> dict[str, float]:
    checks = []
    for inputs, targets in batches.epoch():
        with mixed_precision(network):
            checks.append(network.losses(inputs, targets, recipe.class_weight))
    return _means(checks)


def _train_epoch(
    network: Network,
    recipe: Recipe,
    batches: Batches,
    optimizer: torch.optim.Optimizer,
    number: int,
) -> dict[str, float]:
    torch.manual_seed(recipe.seed * 100_003 + number)  # a resumed run then draws the same
    network.train()
    steps, total = [], recipe.epochs * len(batches)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            # At the usual 0.1, its statistics never catch up with the weights in a short run.
            layer.momentum = min(1, max(0.1, 20 / total))
    for step, (inputs, targets) in enumerate(batches.epoch(number), number * len(batches)):
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * _schedule(recipe, (step + 0.5) / total)
        with mixed_precision(network):
            figures = network.losses(inputs, targets, recipe.class_weight)
        optimizer.zero_grad()
        figures["loss"].backward()
        if recipe.gradient_clip:
            nn.utils.clip_grad_norm_(network.parameters(), recipe.gradient_clip)
        optimizer.step()
        steps.append({name: value.detach() for name, value in figures.items()})
        advance("Training", step + 1, total)
    return _means(steps)


def _kept(history: list[Epoch], recipe: Recipe) -> Epoch:
    if recipe.keep == "last" or "val" not in history[-1]:
        return history[-1]
    return min(history, key=lambda epoch: epoch["val"].get("class_loss", epoch["val"]["loss"]))


def _means(steps: list[dict[str, Tensor]]) -> dict[str, float]:
    return {name: torch.stack([step[name] for step in steps]).mean().item() for name in steps[0]}


def _optimizer(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    heads = [parameter for head in network.heads() for parameter in head.parameters()]
    body = [x for x in network.parameters() if x.requires_grad and id(x) not in map(id, heads)]
    groups = [
        {"params": body, "peak": recipe.learning_rate},
        {"params": heads, "peak": recipe.head_learning_rate or recipe.learning_rate},
    ]
    if recipe.optimizer == "sgd":
        return torch.optim.SGD(groups, momentum=0.9, weight_decay=recipe.weight_decay)
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)


def _schedule(recipe: Recipe, progress: float) -> float:
    if recipe.schedule == "constant":
        return 1
    return min(progress / _WARM_UP, (1 + math.cos(math.pi * progress)) / 2)


def _save(
    state_file: Path,
    network: Network,
    optimizer: torch.optim.Optimizer,
    history: list[Epoch],
    best: dict[str, Tensor],
) -> None:
    groups = {"last": network.state_dict(), "best": best, **optimizer.state_dict()["state"]}
    tensors = {
        f"{group}/{name}": tensor.cpu().contiguous()
        for group, members in groups.items()
        for name, tensor in members.items()
    }
    write_atomically(state_file, save(tensors, {"history": json.dumps(history)}))


def _resume(
    state_file: Path, network: Network, optimizer: torch.optim.Optimizer
) -> tuple[list[Epoch], dict[str, Tensor]]:
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in load_file(state_file).items():
        group, name = key.split("/")
        # The fused optimizer needs its moments laid out in memory as the weights are.
        laid_out = tensor.to(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor
        groups[group][name] = laid_out
    network.load_state_dict(groups.pop("last"))
    best = groups.pop("best")
    moments = {int(number): members for number, members in groups.items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    with safe_open(state_file, "pt") as stored:
        return json.loads(stored.metadata()["history"]), best
