"""What kind of picture this is, and how far it lies from the scans that the models know."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.models.network import Network
from covidviz.models.pretrained import Pretrained
from covidviz.models.resnet import RESNET18, ResNetStages
from covidviz.models.spec import Spec

CHEST_KINDS = ("cxr", "ct", "phantom-cxr", "phantom-ct")
OTHER_KINDS = ("lateral", "coronal", "turned", "several", "other")
FEATURES = 256 * 4 * 4
AXES = 32


class InputCheck(Network):
    """Linear heads and one Gaussian per chest kind, on ImageNet features that are never tuned.

    Tuning would drop whatever doesn't tell the known kinds apart, which is just what gives away
    a picture of a kind that nobody foresaw.
    """

    pretrained = RESNET18
    means: Tensor
    variances: Tensor
    distance_limits: Tensor
    least_chest_probability: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.encoder = ResNetStages(3)
        self.kind = nn.Linear(FEATURES, len(spec.labels))
        self.negative = nn.Linear(FEATURES, 1)
        self.axes = nn.ModuleList(nn.Linear(FEATURES, AXES, bias=False) for _ in CHEST_KINDS)
        self.register_buffer("means", torch.zeros(len(CHEST_KINDS), FEATURES))
        # Along each principal axis, and then the total in all other directions.
        self.register_buffer("variances", torch.ones(len(CHEST_KINDS), AXES + 1))
        self.register_buffer("distance_limits", torch.zeros(len(CHEST_KINDS)))
        self.register_buffer("least_chest_probability", torch.zeros(()))

    def load_pretrained(self, weights: Pretrained) -> None:
        weights.load_into(self.encoder)

    def forward(self, images: Tensor) -> Tensor:
        """(batch, FEATURES) of length 1. A 4 x 4 grid keeps the layout, which tells views apart."""
        grid = F.adaptive_avg_pool2d(self.encoder(images)[-1].float(), 4)
        return F.normalize(grid.flatten(1).sqrt())

    def distance(self, features: Tensor, kind: int) -> Tensor:
        """About 1 for a usual scan of this kind."""
        centred = features - self.means[kind]
        along = self.axes[kind](centred) ** 2
        beyond = (centred**2).sum(1) - along.sum(1)
        within = (along / self.variances[kind, :-1]).sum(1)
        return (beyond / self.variances[kind, -1] * FEATURES + within) / (FEATURES + AXES)
