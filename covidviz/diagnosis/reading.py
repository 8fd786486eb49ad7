"""The one combined answer: present, absent or inconclusive."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import torch

from covidviz.diagnosis.answers import Answer
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.combiner import Combiner
from covidviz.models.families import LESION_FINDER, READING
from covidviz.scans.scan import Modality

Finding = Literal["present", "absent", "inconclusive"]

QUESTIONS: dict[Modality, str] = {
    "cxr": "Opacities such as pneumonia causes",
    "ct": "A COVID-like pattern",
}
BLIND_SPOTS = (
    "The models can't see tumours, pneumothorax, effusions, fractures, heart disease or anything "
    "else they weren't trained on, and early infection often shows nothing."
)
_SURE = math.log(2)  # two models disagree when each gives odds of 2 to 1 on the opposite
_EVEN_LESIONS = math.log(0.01)  # in such a vote, lesions in 1% of the lung count as even odds


@dataclass(frozen=True)
class Reading:
    finding: Finding
    score: float  # the calibrated probability of "present"
    disagreement: bool = False


def combiner(modality: Modality) -> Combiner:
    return find_checkpoint(READING, modality).network(Combiner)


def evidence(
    members: Sequence[str], answers: Mapping[str, Answer], lesion_share: float | None
) -> list[float]:
    """Each member's say, as log-odds."""

    def log_odds(share: float, floor: float) -> float:
        return math.log((share + floor) / (1 - share + floor))

    return [
        log_odds(lesion_share or 0, 0.002)
        if member == LESION_FINDER
        else log_odds(answers[member].finding_probability, 0.001)
        for member in members
    ]


@torch.inference_mode()
def read(modality: Modality, says: Sequence[float]) -> Reading:
    """`says` is the `evidence` of the combiner's members."""
    network = combiner(modality)
    score = network(torch.tensor([says])).item()
    votes = [
        say - _EVEN_LESIONS if name == LESION_FINDER else say
        for name, say in zip(network.spec.labels, says, strict=True)
    ]
    disagreement = max(votes) > _SURE > -_SURE > min(votes)
    low, high = network.band.tolist()
    finding: Finding = "present" if score >= high else "absent" if score < low else "inconclusive"
    return Reading(finding, score, disagreement)


def deciding_rank(slices: int) -> int:
    """Which slice, counted from the most suspicious as 0, speaks for a series.

    It is the level that a fifth of the slices reach, and at least three of them.
    """
    return min(max(2, math.ceil(slices / 5) - 1), slices // 2)


def read_series(slices: Sequence[Reading]) -> Reading:
    """No change to a single slice can turn absent into present, or the reverse."""
    ranked = sorted(slices, key=lambda reading: -reading.score)
    rank = deciding_rank(len(ranked))
    deciding = ranked[rank]
    if deciding.finding == "absent" and rank and ranked[rank - 1].finding == "present":
        return Reading("inconclusive", deciding.score, deciding.disagreement)
    return deciding
