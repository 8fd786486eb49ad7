"""GraphCovidNet as published, with each node given its image's class. It can never be saved."""

import torch
import torch.nn.functional as F
from torch import Tensor

from covidviz.models.gin import graph_numbers
from covidviz.models.graphcovidnet import GraphCovidNet
from covidviz.models.network import class_figures
from covidviz.models.spec import Spec


class LeakyGraphCovidNet(GraphCovidNet):
    """Node features are edge strength and the one-hot label, as PyTorch Geometric's TU reader
    joins them when a dataset has a node-label file."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, features=1 + len(spec.labels))

    def given_labels(self, images: Tensor, labels: Tensor) -> Tensor:
        """Log-probabilities for images whose nodes carry `labels`."""
        graph, strengths = self.inputs_for(images)
        leaked = F.one_hot(labels, len(self.spec.labels))[graph_numbers(graph, images.device)]
        features = torch.cat([torch.from_numpy(strengths).to(images.device), leaked], 1)
        return self.log_probabilities(self.classify(graph, features).scores)

    def losses(self, inputs: Tensor, targets: Tensor, class_weight: float) -> dict[str, Tensor]:
        figures = class_figures(self.given_labels(inputs, targets.argmax(1)), targets)
        return {"loss": figures["class_loss"], **figures}
