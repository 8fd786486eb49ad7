"""The one training loop. It saves its state after each epoch, and resumes from there."""

import math
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

from covidviz.errors import CovidvizError
from covidviz.models.network import Network
from covidviz.progress import Stopped, advance
from covidviz.training.batches import Batches
from covidviz.training.recipe import Recipe
from covidviz.training.state import Epoch, resume_state, save_state
from covidviz.training.steps import Figures, Learner

_WARM_UP = 0.05


def fit(
    network: Network,
    recipe: Recipe,
    training: Batches,
    validation: Batches | None,
    *,
    state_file: Path | None = None,
    on_epoch: Callable[[list[Epoch]], None] = lambda history: None,
    stopped: bool = False,
) -> list[Epoch]:
    """Train, and leave `network` at the epoch that the recipe keeps, even if stopped.

    Returns the history up to that epoch. Without `validation`, the last epoch is kept. A run that
    is already `stopped` has only the epochs in its `state_file`.
    """
    learner = Learner(network, recipe)
    history, best = resume_state(state_file, learner) if state_file else ([], {})
    try:
        if stopped:
            raise Stopped
        for number in range(len(history), recipe.epochs):
            epoch = {"train": _train_epoch(learner, recipe, training, number)}
            if validation is not None:
                network.eval()
                epoch["val"] = _means([learner.measure(*batch) for batch in validation.epoch()])
            if not all(math.isfinite(part["loss"]) for part in epoch.values()):
                raise CovidvizError("The loss is no longer a number. Try a lower learning rate.")
            history.append(epoch)
            if _kept(history, recipe) is epoch:
                best = {name: x.to("cpu", copy=True) for name, x in network.state_dict().items()}
            if state_file:
                save_state(state_file, learner, history, best)
            on_epoch(history)
    except Stopped:
        if not history or state_file is None:
            raise
    network.eval().load_state_dict(best)
    return history[: history.index(_kept(history, recipe)) + 1]


def _train_epoch(
    learner: Learner, recipe: Recipe, batches: Batches, number: int
) -> dict[str, float]:
    torch.manual_seed(recipe.seed * 100_003 + number)  # a resumed run then draws the same
    steps, total = [], recipe.epochs * len(batches)
    for layer in learner.network.train().modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            # At the usual 0.1, its statistics never catch up with the weights in a short run.
            layer.momentum = min(1, max(0.1, 20 / total))
    for step, (inputs, targets) in enumerate(batches.epoch(number), number * len(batches)):
        steps.append(learner.step(inputs, targets, _schedule(recipe, (step + 0.5) / total)))
        advance("Training", step + 1, total)
    return _means(steps)


def _kept(history: list[Epoch], recipe: Recipe) -> Epoch:
    if recipe.keep == "last" or "val" not in history[-1]:
        return history[-1]
    return min(history, key=lambda epoch: epoch["val"].get("class_loss", epoch["val"]["loss"]))


def _means(steps: list[Figures]) -> dict[str, float]:
    return {name: torch.stack([step[name] for step in steps]).mean().item() for name in steps[0]}


def _schedule(recipe: Recipe, progress: float) -> float:
    if recipe.schedule == "constant":
        return 1
    return min(progress / _WARM_UP, (1 + math.cos(math.pi * progress)) / 2)
