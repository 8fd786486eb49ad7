"""What a classifier says of a whole study. It sees only as many slices as that needs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from covidviz.diagnosis.answers import Answer, ask
from covidviz.diagnosis.pieces import Sizes
from covidviz.diagnosis.result import Diagnosis
from covidviz.models.checkpoints import Checkpoint

_ASKED_SLICES = 16
_SPEAKING_SHARE = 0.25  # of the lungs, from which the answer for the study comes


def with_study_answer(study: Diagnosis, checkpoint: Checkpoint) -> Diagnosis:
    """Ask a model about some slices, each standing for as much lung, unless some have its word."""
    if study.reading is None:
        return study
    slices, model = [*study.slices], checkpoint.name
    if not any(model in one.answers for one in slices):
        for number in _standing_for_the_lungs(slices):
            one = slices[number]
            assert one.inspection
            answers = one.answers | {model: ask(checkpoint, one.inspection)}
            slices[number] = replace(one, answers=answers)
    answers = study.answers | {model: study_answer(model, slices)}
    return replace(study, answers=answers, slices=tuple(slices))


def study_answer(model: str, slices: Sequence[Diagnosis]) -> Answer:
    """The mean answer over the stretch of the lungs in which the model finds the most.

    A slice that it did not see takes the answer of the nearest that it did.
    """
    scored = [one for one in slices if one.reading]
    asked = np.flatnonzero([model in one.answers for one in scored])
    answers = [scored[number].answers[model] for number in asked]
    nearest = np.abs(np.arange(len(scored))[:, None] - asked).argmin(1)
    chances = np.array([[*answer.probabilities.values()] for answer in answers])[nearest]
    lung = _lung_amounts(scored)
    below = np.concatenate([[0], lung.cumsum()])
    ends = np.searchsorted(below, below[:-1] + _SPEAKING_SHARE * below[-1])

    def mean(start: int, end: int) -> Answer:
        means = np.average(chances[start:end], 0, lung[start:end]).tolist()
        named = dict(zip(answers[0].probabilities, means, strict=True))
        return Answer(named, seconds, answers[0].clear_label)

    seconds = sum(answer.seconds for answer in answers)
    stretches = [mean(start, end) for start, end in enumerate(ends) if end < len(below)]
    return max(stretches, key=lambda answer: answer.finding_probability)


def _standing_for_the_lungs(slices: Sequence[Diagnosis]) -> list[int]:
    scored = np.flatnonzero([one.reading is not None for one in slices])
    if len(scored) <= _ASKED_SLICES:
        return scored.tolist()
    below = _lung_amounts([slices[number] for number in scored.tolist()]).cumsum()
    marks = (np.arange(_ASKED_SLICES) + 0.5) / _ASKED_SLICES * below[-1]
    return np.unique(scored[below.searchsorted(marks)]).tolist()


def _lung_amounts(slices: Sequence[Diagnosis]) -> Sizes:
    return np.array([one.lung_pixels * one.pixel_volume for one in slices])
