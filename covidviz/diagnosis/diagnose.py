"""From a scan or a series to its diagnosis. The pages and the command line both call this."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from covidviz.diagnosis.answers import Answer, ask, find_lesions, lesion_share
from covidviz.diagnosis.inspection import Inspection, inspect
from covidviz.diagnosis.reading import Reading, combiner, deciding_rank, evidence, read, read_series
from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.families import CLASSIFIERS, LESION_FINDER
from covidviz.progress import track
from covidviz.scans.scan import Entry, LazyScan, Mask, Modality, Scan, Series

_LONGEST_GAP = 0.03  # of a series
Status = Literal["ok", "refused", "error"]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    name: str
    status: Status
    reason: str | None = None  # why there is no reading
    modality: Modality | None = None
    reading: Reading | None = None
    answers: dict[str, Answer] = field(default_factory=dict)
    lesion_share: float | None = None  # CT only: the share of lung that the lesions take up
    synthetic: bool = False
    notes: tuple[str, ...] = ()
    inspection: Inspection | None = None  # of a single scan
    lesions: Mask | None = None
    slices: tuple["Diagnosis", ...] = ()  # of a series

    @property
    def most_suspicious_slice(self) -> int:
        scores = [one.reading.score if one.reading else -1 for one in self.slices]
        return int(np.argmax(scores)) if self.reading else len(scores) // 2


def diagnose(
    entry: Entry | Scan,
    *,
    modality: Modality | None = None,
    models: Sequence[str] = CLASSIFIERS,
) -> Diagnosis:
    """Bad input never raises: it gives the status "error" or "refused", with a reason.

    `models` names whose answers to give. The reading always comes from the shipped ones.
    """
    if isinstance(entry, Series):
        slices = track(entry.slices, "Reading slices")
        return _summarise(
            entry.name, [diagnose(x, modality=modality, models=models) for x in slices]
        )
    try:
        scan = entry.load() if isinstance(entry, LazyScan) else entry
        inspection = inspect(scan, modality)
        if inspection.refusal:
            return Diagnosis(entry.name, "refused", inspection.refusal, inspection=inspection)
        found = diagnose_inspected(entry.name, inspection, models)
        return replace(found, notes=scan.notes + found.notes)
    except CovidvizError as error:
        return Diagnosis(entry.name, "error", str(error))


def diagnose_inspected(name: str, inspection: Inspection, models: Sequence[str]) -> Diagnosis:
    modality = inspection.modality
    members = combiner(modality).spec.labels
    answers = {
        model: ask(find_checkpoint(model, modality), inspection)
        for model in dict.fromkeys([*models, *members])
        if model != LESION_FINDER or model in models
    }
    lesions = find_lesions(inspection) if modality == "ct" else None
    share = None if lesions is None else lesion_share(lesions, inspection.lungs)
    return Diagnosis(
        name,
        "ok",
        modality=modality,
        reading=read(modality, evidence(members, answers, share)),
        answers={model: answers[model] for model in models},
        lesion_share=share,
        synthetic=inspection.synthetic,
        notes=("It was a negative, so it was inverted.",) if inspection.inverted else (),
        inspection=inspection,
        lesions=lesions,
    )


def with_answers(diagnosis: Diagnosis, checkpoint: Checkpoint) -> Diagnosis:
    """The same diagnosis with one more model's answers. The reading stays as it is."""
    if diagnosis.reading is None:
        return diagnosis
    slices = tuple(with_answers(one, checkpoint) for one in diagnosis.slices)
    if diagnosis.inspection:
        answer = ask(checkpoint, diagnosis.inspection)
    else:
        answer = _series_answer(checkpoint.name, [one for one in slices if one.reading])
    return replace(diagnosis, answers=diagnosis.answers | {checkpoint.name: answer}, slices=slices)


def _within_lungs(slices: list[Diagnosis]) -> list[Diagnosis]:
    """Unscore a few stray slices that lie apart from the rest: that is gas in the gut or throat."""
    runs: list[list[int]] = []
    for number in (number for number, one in enumerate(slices) if one.reading):
        if not runs or number - runs[-1][-1] > _LONGEST_GAP * len(slices) + 1:
            runs.append([])
        runs[-1].append(number)
    longest = max(map(len, runs), default=0)
    strays = {number for run in runs if len(run) < longest / 5 for number in run}
    reason = "It lies apart from the lungs."
    return [
        Diagnosis(one.name, "refused", reason, inspection=one.inspection)
        if number in strays
        else one
        for number, one in enumerate(slices)
    ]


def _summarise(name: str, slices: list[Diagnosis]) -> Diagnosis:
    slices = _within_lungs(slices)
    scored = [(one, one.reading) for one in slices if one.reading]
    damaged = [one for one in slices if one.status == "error"]
    with_lung = [one for one in slices if one.inspection and one.inspection.shows_lung]
    refused = [one for one in with_lung or slices if one.status == "refused"]
    if len(damaged) > len(slices) / 2:
        reason = f"{len(damaged)} of {len(slices)} slices can't be read. {damaged[0].reason}"
        return Diagnosis(name, "error", reason, slices=tuple(slices))
    if not scored or len(scored) < len(with_lung) / 3:  # a stray slice may pass by chance
        unscored = tuple(Diagnosis(x.name, "refused", inspection=x.inspection) for x in slices)
        return Diagnosis(name, "refused", refused[len(refused) // 2].reason, slices=unscored)

    ranked = [one for one, reading in sorted(scored, key=lambda pair: -pair[1].score)]
    notes = list(dict.fromkeys(note for one in ranked for note in one.notes))
    if damaged:
        notes.append(f"{len(damaged)} of {len(slices)} slices can't be read, and were left out.")
    lung = sum(int(one.inspection.lungs.sum()) for one in ranked if one.inspection)
    lesions = [int(one.lesions.sum()) for one in ranked if one.lesions is not None]
    return Diagnosis(
        name,
        "ok",
        modality=ranked[0].modality,
        reading=read_series([reading for _, reading in scored]),
        answers={model: _series_answer(model, ranked) for model in ranked[0].answers},
        lesion_share=sum(lesions) / lung if lesions else None,
        synthetic=sum(one.synthetic for one in ranked) > len(ranked) / 2,
        notes=tuple(notes),
        slices=tuple(slices),
    )


def _series_answer(model: str, slices: Sequence[Diagnosis]) -> Answer:
    """A model speaks for a series by the same rule as the reading does."""
    answers = sorted((one.answers[model] for one in slices), key=lambda x: -x.finding_probability)
    seconds = sum(answer.seconds for answer in answers)
    return Answer(answers[deciding_rank(len(answers))].probabilities, seconds)
