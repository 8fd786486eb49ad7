"""The table of model families. A new one needs a file and a row here."""

from dataclasses import dataclass

import torch

from covidviz.errors import CovidvizError
from covidviz.models.combiner import Combiner
from covidviz.models.graphcovidnet import GraphCovidNet
from covidviz.models.graphcovidnet_plus import GraphCovidNetPlus
from covidviz.models.input_check import InputCheck
from covidviz.models.network import Classifier, Network
from covidviz.models.segmenter import Segmenter
from covidviz.models.siamese import SiameseAlexNet, SiameseVGG16
from covidviz.models.spec import Spec

LUNG_FINDER = "lung-finder"
LESION_FINDER = "lesion-finder"
INPUT_CHECK = "input-check"
READING = "reading"


@dataclass(frozen=True)
class Family:
    title: str
    network: type[Network]
    remark: str = ""  # shown beside the model's answer


FAMILIES = {
    "siamese-vgg16": Family("Siamese VGG16", SiameseVGG16),
    "siamese-alexnet": Family("Siamese AlexNet", SiameseAlexNet),
    "graphcovidnet-plus": Family("GraphCovidNet Plus", GraphCovidNetPlus),
    "graphcovidnet": Family(
        "GraphCovidNet",
        GraphCovidNet,
        "Weak, and shown for teaching. Its published 99% came from a label leak.",
    ),
    LUNG_FINDER: Family("Lung finder", Segmenter),
    LESION_FINDER: Family("Lesion finder", Segmenter),
    INPUT_CHECK: Family("Input check", InputCheck),
    READING: Family("Combined reading", Combiner),
}
CLASSIFIERS = tuple(
    name for name, family in FAMILIES.items() if issubclass(family.network, Classifier)
)


def build_network(spec: Spec) -> Network:
    if spec.family not in FAMILIES:
        raise CovidvizError(
            f"There is no model '{spec.family}'. Choose from {', '.join(FAMILIES)}."
        )
    network = FAMILIES[spec.family].network(spec)
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
