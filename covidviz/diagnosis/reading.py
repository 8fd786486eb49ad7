"""The one combined answer: present, absent or inconclusive."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import torch

from covidviz.diagnosis.answers import Answer, ask
from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.opacity import Opacity, find_opacity
from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.combiner import Combiner
from covidviz.models.families import LESION_FINDER, READING
from covidviz.scans.scan import Modality

Finding = Literal["present", "absent", "inconclusive"]

# No `val` split has whole studies, so these shares of the lung are set, not fitted.
STUDY_ABSENT_BELOW, STUDY_PRESENT_FROM = 0.007, 0.015
_LEAST_SHARE = 1e-4
_LEAST_PROBABILITY = 1e-3
_SURE = math.log(2)  # two models disagree when each gives odds of 2 to 1 on the opposite


@dataclass(frozen=True)
class Reading:
    """The finding, and the score that it follows from."""

    finding: Finding
    score: float  # 0 to 1. It assumes that half of all scans have a finding
    disagreement: bool = False


def combiner(modality: Modality, checkpoint: Checkpoint | None = None) -> Combiner:
    """The shipped reading or that of `checkpoint`, if its members are those it was fitted on."""
    checkpoint = checkpoint or find_checkpoint(READING, modality)
    for name, digest in checkpoint.card.members.items():
        if find_checkpoint(name, modality).digest != digest:
            raise CovidvizError(
                f"{checkpoint.folder.name} was fitted on other weights of {name}. Train it again."
            )
    return checkpoint.network(Combiner)


def evidence(
    network: Combiner,
    inspection: Inspection,
    answers: Mapping[str, Answer] = {},
    opacity: Opacity | None = None,
) -> list[float]:
    """Each member's log-odds of an opacity. Only members that have not answered yet are run."""

    def log_odds(member: str) -> float:
        if member == LESION_FINDER:
            return (opacity or find_opacity(inspection)).presence
        answer = answers.get(member) or ask(
            find_checkpoint(member, inspection.modality), inspection
        )
        chance = answer.finding_probability
        return math.log((chance + _LEAST_PROBABILITY) / (1 - chance + _LEAST_PROBABILITY))

    return [log_odds(member) for member in network.members]


@torch.inference_mode()
def read(network: Combiner, log_odds: list[float]) -> Reading:
    """From the members' `evidence`."""
    score = network(torch.tensor([log_odds], dtype=torch.float32)).item()
    disagreement = max(log_odds) > _SURE > -_SURE > min(log_odds)
    return Reading(_finding(network, score), score, disagreement)


def read_volume(network: Combiner, share: float, at_least: Finding = "absent") -> Reading:
    """A study's reading, from the `share` of its lungs with opacity.

    Its score puts that share on the scale of the slices, so that one band serves both.
    """
    floors = {"inconclusive": STUDY_ABSENT_BELOW, "present": STUDY_PRESENT_FROM}
    share = max(share, floors.get(at_least, 0) * 1.01, _LEAST_SHARE)
    low, high = network.band.double().logit()
    place = math.log(share / STUDY_ABSENT_BELOW, STUDY_PRESENT_FROM / STUDY_ABSENT_BELOW)
    score = low.lerp(high, place).sigmoid().item()
    return Reading(_finding(network, score), score)


def _finding(network: Combiner, score: float) -> Finding:
    low, high = network.band.tolist()
    return "present" if score >= high else "absent" if score < low else "inconclusive"
