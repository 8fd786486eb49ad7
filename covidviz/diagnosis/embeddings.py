"""The Siamese models' embeddings: pairs of scans, and the map of the training scans."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.inspection import Inspection
from covidviz.models.checkpoints import Checkpoint
from covidviz.models.siamese import Siamese
from covidviz.scans.scan import Floats


def embed(checkpoint: Checkpoint, inspection: Inspection) -> Tensor:
    """A scan as a Siamese model's vector."""
    return torch.tensor(ask(checkpoint, inspection).embedding)


@dataclass(frozen=True)
class Likeness:
    """How alike a Siamese model finds two scans."""

    distance: float
    same_class_probability: float


@torch.inference_mode()
def likeness(checkpoint: Checkpoint, first: Tensor, second: Tensor) -> Likeness:
    """From two embeddings of the same model."""
    same = checkpoint.network(Siamese).verify(first, second).softmax(0)[1]
    return Likeness(torch.dist(first, second).item(), same.item())


def fit_map(embeddings: Tensor, labels: Tensor) -> dict[str, Tensor]:
    """The two principal axes of some training embeddings, and where those lie along them."""
    centre = embeddings.mean(0)
    axes = torch.linalg.svd(embeddings - centre, full_matrices=False).Vh[:2]
    points = (embeddings - centre) @ axes.T
    return {"map_centre": centre, "map_axes": axes, "map_points": points, "map_labels": labels}


def map_points(checkpoint: Checkpoint) -> tuple[Floats, Sequence[str]]:
    """Where some training scans lie on the model's map, and their labels."""
    labels = checkpoint.card.spec.labels
    numbers = checkpoint.extra("map_labels").tolist()
    return checkpoint.extra("map_points").numpy(), [labels[number] for number in numbers]


def place_on_map(checkpoint: Checkpoint, embedding: Tensor) -> Floats:
    """From (..., width) to the map's two axes."""
    return ((embedding - checkpoint.extra("map_centre")) @ checkpoint.extra("map_axes").T).numpy()
