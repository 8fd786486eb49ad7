"""Temperature scaling: making probabilities no surer than the validation scans bear out."""

import torch
from torch import Tensor

from covidviz.models.network import Classifier, class_figures, mixed_precision
from covidviz.training.batches import Batches
from covidviz.training.splitting import Splitter

_TEMPERATURES = torch.logspace(-0.3, 1, 40).tolist()


@torch.no_grad()
def calibrate(network: Classifier, validation: Batches) -> float:
    """Divide the class layer by the temperature with the least validation loss, and return it."""
    layer, splitter = network.class_layer(), Splitter()

    def scored(inputs: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        outputs: list[Tensor] = []
        hook = layer.register_forward_hook(lambda _, inputs, output: outputs.append(output))
        with hook, mixed_precision(network):
            network.losses(inputs, labels, 1)
        return outputs[0].float(), labels

    parts = [part for batch in validation.epoch() for part in splitter.map(scored, *batch)]
    all_scores, all_targets = (torch.cat(column) for column in zip(*parts, strict=True))

    def loss(temperature: float) -> float:
        cooled = network.log_probabilities(all_scores / temperature)
        return class_figures(cooled, all_targets)["class_loss"].item()

    temperature: float = min(_TEMPERATURES, key=loss)
    for parameter in layer.parameters():
        parameter.div_(temperature)
    return temperature
