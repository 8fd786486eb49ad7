"""The weights and thresholds that turn several models' answers into one reading."""

import torch
from torch import Tensor, nn

from covidviz.models.network import Network
from covidviz.models.spec import Spec


class Combiner(Network):
    """P(present) = sigmoid(w . evidence + b), for (batch, members) evidence.

    The spec's labels name the members. A probability inside `band` is inconclusive.
    """

    band: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.linear = nn.Linear(len(spec.labels), 1)
        self.register_buffer("band", torch.zeros(2))

    def forward(self, evidence: Tensor) -> Tensor:
        return self.linear(evidence).sigmoid()[:, 0]
