"""What the training loop and prediction need from every network."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.errors import CovidvizError
from covidviz.models.hardware import fastest_precision, memory_format
from covidviz.models.presets import Preset
from covidviz.models.pretrained import Pretrained
from covidviz.models.spec import Spec
from covidviz.scans.scan import Grey, Mask

_FEWEST_HEAVY_MAPS = 16


def as_batch(images: Sequence[Grey]) -> Tensor:
    """(batch, 1, height, width) in 0..1, which every network takes."""
    return torch.from_numpy(np.stack(images)).unsqueeze(1).float() / 255


class Network(nn.Module):
    """A family's class says what it is, so that nothing else has to look at its name."""

    pretrained: ClassVar[Pretrained | None] = None  # what `start = "imagenet"` loads
    presets: ClassVar[Mapping[str, Preset]] = {}
    devices: ClassVar[tuple[str, ...]] = ("cuda", "mps", "cpu")  # the fastest first
    has_embeddings: ClassVar[bool] = False
    has_edge_threshold: ClassVar[bool] = False
    mixed_precision: ClassVar[bool] = True
    caches_frozen = False  # whether `frozen` is slow enough for its output to be kept

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec

    @property
    def device(self) -> torch.device:
        """Where its weights are."""
        return next(self.parameters()).device

    @property
    def precision(self) -> torch.dtype:
        """Of the layers that `mixed_precision` speeds up. The weights stay in 32 bits."""
        return fastest_precision(self.device) if self.mixed_precision else torch.float32

    def on(self, device: torch.device) -> Self:
        """Move to a device, in the memory layout that suits it."""
        return self.to(device, memory_format=memory_format(device))  # type: ignore[call-overload]

    def heavy_layers(self) -> list[nn.Module]:
        """Those that predict in 8 bits: every convolution but the first and the heads."""
        convolutions = (layer for layer in self.modules() if isinstance(layer, nn.Conv2d))
        return [x for x in convolutions if min(x.in_channels, x.out_channels) >= _FEWEST_HEAVY_MAPS]

    def load_pretrained(self, weights: Pretrained) -> None:
        """Take the public weights that `pretrained` names."""
        raise NotImplementedError

    def continue_from(self, state: dict[str, Tensor]) -> None:
        """Take another network's weights, which may lack the class layer."""
        self.load_state_dict(state, strict=False)

    def heads(self) -> list[nn.Module]:
        """The parts that a recipe's `head_learning_rate` is for."""
        return []

    def freeze(self, blocks: int) -> None:
        """Stop training the first `blocks`."""
        if blocks:
            raise CovidvizError(f"{self.spec.family} has no blocks to freeze.")

    def class_layer(self) -> nn.Module:
        """The last layer, whose size depends on the labels."""
        raise NotImplementedError

    def frozen(self, images: Tensor) -> Tensor:
        """The part that doesn't learn, so that its output can be cached."""
        return images

    def losses(self, inputs: Tensor, targets: Tensor, class_weight: float) -> dict[str, Tensor]:
        """`loss` to minimise and other batch means to report, from the output of `frozen`."""
        raise NotImplementedError


def mixed_precision(network: Network) -> torch.autocast:
    """A context in which the network's layers run in its `precision`."""
    precision = network.precision
    enabled = precision != torch.float32
    # Autocast's cache would keep the weights as they were before the optimizer's first step.
    return torch.autocast(network.device.type, precision, enabled=enabled, cache_enabled=False)


class Trace(NamedTuple):
    """A classifier's scores, and the activations that a heat map weighs."""

    scores: Tensor  # (batch, labels), before `log_probabilities`
    activations: Tensor  # (places, channels)
    places: Mask  # (batch, height, width): where each row of `activations` lies on the view
    shares_gradient: bool = False  # each place is weighed by the mean of all places' gradients


class Classifier(Network):
    """A network that gives each of its spec's labels a probability."""

    def trace(self, images: Tensor) -> Trace:
        """One forward pass, which keeps what a heat map needs."""
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        """Log-probabilities, (batch, labels)."""
        return self.log_probabilities(self.trace(images).scores)

    def log_probabilities(self, scores: Tensor) -> Tensor:
        """From scores, (batch, labels), in one stage or in two."""
        scores = scores.float()
        if self.spec.clear_label is None:
            return scores.log_softmax(1)
        # Two stages: the kind of opacity is learnt only among scans that have one.
        clear = self.spec.labels.index(self.spec.clear_label)
        is_clear = torch.arange(scores.shape[1], device=scores.device) == clear
        kinds = scores.masked_fill(is_clear, -torch.inf).log_softmax(1)
        clear_score = scores[:, clear : clear + 1]
        return torch.where(is_clear, F.logsigmoid(clear_score), F.logsigmoid(-clear_score) + kinds)

    def losses(self, inputs: Tensor, targets: Tensor, class_weight: float) -> dict[str, Tensor]:
        figures = class_figures(self(inputs), targets)
        return {"loss": figures["class_loss"], **figures}


def class_figures(log_probabilities: Tensor, labels: Tensor) -> dict[str, Tensor]:
    """`labels` is (batch, classes): one-hot, or softened."""
    return {
        "class_loss": -(labels * log_probabilities).sum(1).mean(),
        "accuracy": (log_probabilities.argmax(1) == labels.argmax(1)).float().mean(),
    }
