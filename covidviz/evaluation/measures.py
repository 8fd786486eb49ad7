"""For each kind of checkpoint: what is noted of one scan, and the figures drawn from the notes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from covidviz.datasets.samples import Sample
from covidviz.diagnosis.answers import CLEAR_LABELS, clear_label, lesion_share
from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.reading import read
from covidviz.diagnosis.samples import cached_answer, cached_evidence, cached_lesions
from covidviz.metrics.figures import Array, auc, balanced_accuracy, calibration_error, dice, share
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.families import CLASSIFIERS, INPUT_CHECK, LESION_FINDER, LUNG_FINDER, READING
from covidviz.scans.scan import Mask


@dataclass(frozen=True)
class Measure:
    checkpoint: Checkpoint

    def labels(self) -> Sequence[str]:
        """What a dataset's classes must be matched to, if they matter."""
        return ()

    def applies(self, sample: Sample) -> bool:
        return not sample.lungs_only

    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        raise NotImplementedError

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        raise NotImplementedError


class ClassifierMeasure(Measure):
    def labels(self) -> Sequence[str]:
        return self.checkpoint.card.spec.labels

    def applies(self, sample: Sample) -> bool:
        return self.checkpoint.card.spec.input.view == "lungs" or not sample.lungs_only

    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        return [*cached_answer(self.checkpoint, inspection).probabilities.values()]

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        known = self.checkpoint.card.spec.labels
        called = np.array(known)[notes.argmax(1)]
        figures = {
            "accuracy": share(called == labels),
            "balanced_accuracy": balanced_accuracy(labels, called),
            **{f"recall_{label}": share(called[labels == label] == label) for label in known},
        }
        if clear := clear_label(known):
            figures["auc"] = auc(labels != clear, 1 - notes[:, known.index(clear)])
        if {"covid", "normal", "pneumonia"} <= {*known}:
            ill = labels != "normal"
            odds = notes[ill, known.index("covid")] / notes[ill, known.index("pneumonia")]
            figures["covid_not_called_normal"] = share(called[labels == "covid"] != "normal")
            figures["auc_covid_against_pneumonia"] = auc(labels[ill] == "covid", odds)
        return figures


class ControlMeasure(ClassifierMeasure):
    """With the lungs blacked out. What accuracy is left comes from something other than lungs."""

    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        return super().note(
            sample, replace(inspection, square=inspection.square * ~inspection.lungs)
        )


class ReadingMeasure(Measure):
    def labels(self) -> Sequence[str]:
        return find_checkpoint(CLASSIFIERS[0], self.checkpoint.card.spec.modality).card.spec.labels

    def applies(self, sample: Sample) -> bool:
        return True

    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        members = self.checkpoint.card.spec.labels
        reading = read(inspection.modality, cached_evidence(members, inspection))
        return [reading.score, reading.finding == "present", reading.finding == "absent"]

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        score, present, absent = notes.T
        clear = np.isin(labels, CLEAR_LABELS)
        return {
            "auc": auc(~clear, score),
            "calibration_error": calibration_error(~clear, score),
            "clear_called_present": share(present[clear]),
            "finding_called_absent": share(absent[~clear]),
            "covid_called_absent": share(absent[labels == "covid"]),
            "inconclusive": share(1 - present - absent),
        }


def _overlap(found: Mask, drawn: Mask) -> list[float]:
    return [float((found & drawn).sum()), float(found.sum() + drawn.sum())]


class LungMeasure(Measure):
    def applies(self, sample: Sample) -> bool:
        return sample.lung_mask is not None and not sample.lungs_only

    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        return _overlap(inspection.lungs, sample.mask(sample.lung_mask))

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        overlaps, totals = notes.T
        return {"dice": dice(overlaps, totals), "dice_per_scan": share(2 * overlaps / totals)}


class LesionMeasure(Measure):
    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        lesions = cached_lesions(inspection)
        drawn = _overlap(lesions, sample.mask(sample.lesion_mask)) if sample.lung_mask else [0, 0]
        return [*drawn, lesion_share(lesions, inspection.lungs)]

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        overlaps, totals, shares = notes.T
        return {"dice": dice(overlaps, totals), "auc": auc(~np.isin(labels, CLEAR_LABELS), shares)}


class InputCheckMeasure(Measure):
    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        return [inspection.refusal is not None, inspection.inverted]

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        return {"refused": share(notes[:, 0]), "inverted": share(notes[:, 1])}


_MEASURES = {
    READING: ReadingMeasure,
    LUNG_FINDER: LungMeasure,
    LESION_FINDER: LesionMeasure,
    INPUT_CHECK: InputCheckMeasure,
}


def measure_for(checkpoint: Checkpoint) -> Measure:
    return _MEASURES.get(checkpoint.card.spec.family, ClassifierMeasure)(checkpoint)
