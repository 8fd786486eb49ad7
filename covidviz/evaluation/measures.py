"""For each kind of checkpoint: what is noted of one scan, and the figures drawn from the notes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from covidviz.datasets.labels import clear_class
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.answers import ask, clear_label
from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.opacity import find_opacity
from covidviz.diagnosis.reading import combiner, evidence, read
from covidviz.metrics.figures import Array, auc, balanced_accuracy, calibration_error, dice, share
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.families import (
    INPUT_CHECK,
    LESION_FINDER,
    LUNG_FINDER,
    READING,
    shipped_classifiers,
)
from covidviz.models.segmenter import Segmenter, find_lungs
from covidviz.scans.scan import Mask
from covidviz.training.targets import known_share

_SIZEABLE_SHARE = 0.05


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

    def embedding(self, inspection: Inspection) -> Array:
        return np.empty(0)

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        raise NotImplementedError


class ClassifierMeasure(Measure):
    def labels(self) -> Sequence[str]:
        return self.checkpoint.card.spec.labels

    def applies(self, sample: Sample) -> bool:
        return self.checkpoint.card.spec.input.view == "lungs" or not sample.lungs_only

    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        return [*ask(self.checkpoint, inspection).probabilities.values()]

    def embedding(self, inspection: Inspection) -> Array:
        found = ask(self.checkpoint, inspection).embedding
        return np.empty(0) if found is None else found

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        known = self.checkpoint.card.spec.labels
        called = np.array(known)[notes.argmax(1)]
        figures = {
            "accuracy": share(called == labels),
            "balanced_accuracy": balanced_accuracy(labels, called),
            **{f"recall_{label}": share(called[labels == label] == label) for label in known},
        }
        if clear := clear_label(self.checkpoint.card.spec):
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

    def embedding(self, inspection: Inspection) -> Array:
        return np.empty(0)


class ReadingMeasure(Measure):
    def labels(self) -> Sequence[str]:
        modality = self.checkpoint.card.spec.modality or "cxr"
        return find_checkpoint(shipped_classifiers(modality)[0], modality).card.spec.labels

    def applies(self, sample: Sample) -> bool:
        return True

    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        network = combiner(inspection.modality, self.checkpoint)
        reading = read(network, evidence(network, inspection))
        sizeable = (sample.opacity_share or 0) >= _SIZEABLE_SHARE
        return [reading.score, reading.finding == "present", reading.finding == "absent", sizeable]

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        score, present, absent, sizeable = notes.T
        clear = labels == clear_class(np.unique(labels).tolist())
        return {
            "auc": auc(~clear, score),
            "calibration_error": calibration_error(~clear, score),
            "clear_called_present": share(present[clear]),
            "finding_called_absent": share(absent[~clear]),
            "covid_called_absent": share(absent[labels == "covid"]),
            "sizeable_called_absent": share(absent[sizeable > 0]),
            "inconclusive": share(1 - present - absent),
        }


def _overlap(found: Mask, drawn: Mask) -> list[float]:
    return [float((found & drawn).sum()), float(found.sum() + drawn.sum())]


class LungMeasure(Measure):
    def applies(self, sample: Sample) -> bool:
        return sample.lung_mask is not None and not sample.lungs_only

    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        found = find_lungs(self.checkpoint.network(Segmenter), inspection.square)
        drawn = sample.mask(sample.lung_mask)
        return [*_overlap(found, drawn), drawn.any()]

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        overlaps, totals, _ = notes.T
        has_lung = notes[:, 2] > 0
        return {
            "dice": dice(overlaps, totals),
            "dice_per_scan": _mean(2 * overlaps[has_lung] / totals[has_lung]),
            "no_lung_marked": share(totals[~has_lung] > 0),
        }


class OpacityMeasure(Measure):
    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        found, given = find_opacity(inspection, self.checkpoint), known_share(sample)
        is_drawn = sample.lesion_mask or (sample.lung_mask and given == 0)
        overlap = _overlap(found.mask, sample.mask(sample.lesion_mask)) if is_drawn else [0, 0]
        error = (
            math.nan if sample.opacity_share is None else abs(found.share - sample.opacity_share)
        )
        return [*overlap, found.presence, given == 0, error]

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        overlaps, totals, presence, clear, errors = notes.T
        return {
            "dice": dice(overlaps, totals) if overlaps.any() else math.nan,
            "auc": auc(clear == 0, presence),
            "share_error": _mean(errors[~np.isnan(errors)]),
        }


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else math.nan


class InputCheckMeasure(Measure):
    def note(self, sample: Sample, inspection: Inspection) -> list[float]:
        return [inspection.refusal is not None, inspection.inverted]

    def figures(self, labels: Array, notes: Array) -> dict[str, float]:
        return {"refused": share(notes[:, 0]), "inverted": share(notes[:, 1])}


_MEASURES = {
    READING: ReadingMeasure,
    LUNG_FINDER: LungMeasure,
    LESION_FINDER: OpacityMeasure,
    INPUT_CHECK: InputCheckMeasure,
}


def measure_for(checkpoint: Checkpoint) -> Measure:
    return _MEASURES.get(checkpoint.card.spec.family, ClassifierMeasure)(checkpoint)
