"""Temperature scaling: making probabilities no surer than the validation scans bear out."""

import torch
from torch import Tensor

from covidviz.models.network import Classifier, class_figures, mixed_precision
from covidviz.training.batches import Batches

_TEMPERATURES = torch.logspace(-0.3, 1, 40).tolist()


@torch.no_grad()
def calibrate(network: Classifier, validation: Batches) -> float:
    """Divide the class layer by the temperature with the least validation loss, and return it."""
    scores: list[Tensor] = []
    layer, targets = network.class_layer(), []
    with layer.register_forward_hook(lambda _, inputs, output: scores.append(output.float())):
        for inputs, labels in validation.epoch():
            with mixed_precision(network):
                network.losses(inputs, labels, 1)
            targets.append(labels)

    all_scores, all_targets = torch.cat(scores), torch.cat(targets)

    def loss(temperature: float) -> float:
        cooled = network.log_probabilities(all_scores / temperature)
        return class_figures(cooled, all_targets)["class_loss"].item()

    temperature: float = min(_TEMPERATURES, key=loss)
    for parameter in layer.parameters():
        parameter.div_(temperature)
    return temperature
