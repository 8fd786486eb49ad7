"""One step of training or validation, in the device's precision and within its memory."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from covidviz.models.network import Network, mixed_precision
from covidviz.training.recipe import Recipe
from covidviz.training.splitting import Splitter

Figures = dict[str, Tensor]
_FIRST_LOSS_SCALE = 2.0**10  # from torch's 2**16, a short run would skip its first steps


class Learner:
    """A network and its optimizer."""

    def __init__(self, network: Network, recipe: Recipe) -> None:
        self.network, self._recipe = network, recipe
        self.optimizer = _optimizer(network, recipe)
        # Small gradients vanish in float16 unless the loss is scaled up. Otherwise it does nothing.
        self.scaler = torch.GradScaler(
            network.device.type, _FIRST_LOSS_SCALE, enabled=network.precision == torch.float16
        )
        self._splitter = Splitter(2 if network.has_embeddings else 1)  # which learn from pairs

    def step(self, inputs: Tensor, targets: Tensor, rate_share: float = 1) -> Figures:
        """Learn from a batch, at this share of the recipe's learning rates."""
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_share
        figures = self._figures(inputs, targets, lambda loss: self.scaler.scale(loss).backward())
        if self._recipe.gradient_clip:
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(self.network.parameters(), self._recipe.gradient_clip)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return figures

    @torch.no_grad()
    def measure(self, inputs: Tensor, targets: Tensor) -> Figures:
        """A batch's figures, without learning from it."""
        return self._figures(inputs, targets, lambda loss: None)

    def _figures(
        self, inputs: Tensor, targets: Tensor, on_loss: Callable[[Tensor], object]
    ) -> Figures:
        """Each part of a split batch counts by its share, in the gradients as in the figures."""

        def weigh(some_inputs: Tensor, their_targets: Tensor) -> Figures:
            share = len(some_inputs) / len(inputs)
            with mixed_precision(self.network):
                figures = self.network.losses(some_inputs, their_targets, self._recipe.class_weight)
            on_loss(figures["loss"] * share)
            return {name: value.detach() * share for name, value in figures.items()}

        first, *others = self._splitter.map(weigh, inputs, targets, reset=self.optimizer.zero_grad)
        return {name: sum((x[name] for x in others), value) for name, value in first.items()}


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
