"""The table of model families. A new one needs a file and a row here."""

from dataclasses import dataclass

import torch

from covidviz.errors import CovidvizError
from covidviz.models.combiner import Combiner
from covidviz.models.graphcovidnet import GraphCovidNet
from covidviz.models.graphcovidnet_plus import GraphCovidNetPlus
from covidviz.models.input_check import InputCheck
from covidviz.models.network import Classifier, Network
from covidviz.models.opacity_finder import OpacityFinder
from covidviz.models.segmenter import Segmenter
from covidviz.models.siamese_cnns import SiameseAlexNet, SiameseVGG16
from covidviz.models.siamese_dinov2 import SiameseDINOv2
from covidviz.models.spec import Spec
from covidviz.scans.scan import Modality

LUNG_FINDER = "lung-finder"
LESION_FINDER = "lesion-finder"
INPUT_CHECK = "input-check"
READING = "reading"


@dataclass(frozen=True)
class Family:
    """A kind of network, and how it is shown and shipped."""

    title: str
    network: type[Network]
    remark: str = ""  # shown beside the model's answer
    ships_for: tuple[Modality, ...] = ("cxr", "ct")


FAMILIES = {
    "siamese-dinov2": Family("Siamese DINOv2", SiameseDINOv2, ships_for=("cxr",)),
    "siamese-vgg16": Family("Siamese VGG16", SiameseVGG16),
    "siamese-alexnet": Family("Siamese AlexNet", SiameseAlexNet),
    "graphcovidnet-plus": Family("GraphCovidNet Plus", GraphCovidNetPlus),
    "graphcovidnet": Family(
        "GraphCovidNet",
        GraphCovidNet,
        "Weak, and shown for teaching. Its published 99% came from a label leak.",
    ),
    LUNG_FINDER: Family("Lung finder", Segmenter),
    LESION_FINDER: Family("Opacity finder", OpacityFinder, ships_for=("ct",)),
    INPUT_CHECK: Family("Input check", InputCheck),
    READING: Family("Combined reading", Combiner),
}
CLASSIFIERS = tuple(
    name for name, family in FAMILIES.items() if issubclass(family.network, Classifier)
)


def family_named(name: str) -> Family:
    """An unknown name is refused with a list of the known ones."""
    if name not in FAMILIES:
        raise CovidvizError(f"There is no model '{name}'. Choose from {', '.join(FAMILIES)}.")
    return FAMILIES[name]


def shipped_classifiers(modality: Modality) -> tuple[str, ...]:
    """The classifiers that answer every scan of a modality."""
    return tuple(name for name in CLASSIFIERS if modality in FAMILIES[name].ships_for)


def build_network(spec: Spec) -> Network:
    """With random weights, on the CPU."""
    return family_named(spec.family).network(spec).on(torch.device("cpu"))
