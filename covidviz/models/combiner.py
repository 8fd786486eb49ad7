"""The weights and thresholds that turn several models' answers into one reading."""

import torch
from torch import Tensor, nn

from covidviz.models.network import Network
from covidviz.models.spec import Spec


class Combiner(Network):
    """score = sigmoid(w . evidence + b), for (batch, members) evidence.

    A score inside `band` is inconclusive.
    """

    band: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.members = spec.labels  # the stored field that names them
        self.linear = nn.Linear(len(self.members), 1)
        self.register_buffer("band", torch.zeros(2))

    def forward(self, evidence: Tensor) -> Tensor:
        """The scores, (batch,)."""
        return self.linear(evidence).sigmoid()[:, 0]
