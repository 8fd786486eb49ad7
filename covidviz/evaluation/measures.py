"""For each kind of checkpoint: what is noted of one scan, and the figures drawn from the notes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covidviz.datasets.labels import meaning_of
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.answers import ask, clear_label
from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.opacity import find_opacity
from covidviz.diagnosis.reading import Finding, combiner, evidence, read
from covidviz.evaluation.questions import COVID, OPACITY
from covidviz.evaluation.scoring import Measure, Note, Scorer
from covidviz.metrics.figures import Array, Estimate, Resamples
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.combiner import Combiner
from covidviz.models.families import FAMILIES, INPUT_CHECK, LESION_FINDER, LUNG_FINDER, READING
from covidviz.models.segmenter import Segmenter, find_lungs
from covidviz.scans.scan import Mask
from covidviz.training.targets import known_share

_SIZEABLE_SHARE = 0.05


@dataclass(frozen=True)
class StoredMeasure(Measure):
    """Of a checkpoint."""

    checkpoint: Checkpoint

    @property
    def name(self) -> str:
        return self.checkpoint.name

    @property
    def version(self) -> object:
        return self.checkpoint.stamp

    def trained(self, *, to_rank: bool = False) -> Sequence[Checkpoint]:
        return (self.checkpoint,)


class ClassifierMeasure(StoredMeasure, Scorer):
    """It notes a classifier's probabilities and, if it has one, its embedding."""

    @property
    def outputs(self) -> tuple[str, ...]:
        """The shipped CT models keep the labels covid and non-covid, but answer for opacity."""
        spec = self.checkpoint.card.spec
        is_shipped_ct = self.name in FAMILIES and spec.modality == "ct"
        return OPACITY if is_shipped_ct and spec.labels == COVID else spec.labels

    @property
    def clear_output(self) -> str | None:
        spec = self.checkpoint.card.spec
        return dict(zip(spec.labels, self.outputs, strict=True)).get(clear_label(spec) or "")

    @property
    def figure_labels(self) -> tuple[str, ...]:
        return super().figure_labels if self.question.classes else self.checkpoint.card.spec.labels

    def applies(self, sample: Sample) -> bool:
        return self.checkpoint.card.spec.input.view == "lungs" or not sample.lungs_only

    def note(self, sample: Sample, inspection: Inspection) -> Note:
        answer = ask(self.checkpoint, inspection)
        return Note([*answer.probabilities.values()], answer.embedding)


class ControlMeasure(ClassifierMeasure):
    """With the lungs blacked out. What accuracy is left comes from something other than lungs."""

    def note(self, sample: Sample, inspection: Inspection) -> Note:
        blacked_out = replace(inspection, square=inspection.square * ~inspection.lungs)
        return Note(super().note(sample, blacked_out).values)

    def details(
        self, scans: Resamples, samples: Sequence[Sample], notes: Array
    ) -> dict[str, Estimate]:
        return {}


class ReadingMeasure(StoredMeasure, Scorer):
    """It notes the reading's score, and whether that is present or absent."""

    outputs = OPACITY
    figure_labels = ()

    @cached_property
    def network(self) -> Combiner:
        """The reading, checked against its members' weights."""
        return combiner(self.checkpoint.card.spec.modality or "cxr", self.checkpoint)

    def trained(self, *, to_rank: bool = False) -> Sequence[Checkpoint]:
        if not to_rank:
            return super().trained()
        return [find_checkpoint(name, self.network.spec.modality) for name in self.network.members]

    def applies(self, sample: Sample) -> bool:
        return True

    def note(self, sample: Sample, inspection: Inspection) -> Note:
        reading = read(self.network, evidence(self.network, inspection))
        return Note([reading.score, reading.finding == "present", reading.finding == "absent"])

    @staticmethod
    def finding(note: Array) -> Finding:
        """From one scan's note."""
        return "present" if note[1] else "absent" if note[2] else "inconclusive"

    def probabilities(self, notes: Array) -> Array:
        return np.column_stack([notes[:, 0], 1 - notes[:, 0]])

    def figures(
        self, scans: Resamples, samples: Sequence[Sample], notes: Array
    ) -> dict[str, Estimate]:
        _, present, absent = notes.T
        has_opacity, _ = self.scored(samples, notes).one_against_the_rest("opacity")
        names = {sample.label for sample in samples}
        covid = {x for x in names if meaning_of(self.question.given.get(x, x)) == "covid"}
        is_covid = np.array([sample.label in covid for sample in samples])
        sizeable = np.array([(sample.opacity_share or 0) >= _SIZEABLE_SHARE for sample in samples])
        return super().figures(scans, samples, notes) | {
            "clear_called_present": scans.share(present, ~has_opacity),
            "finding_called_absent": scans.share(absent, has_opacity),
            "covid_called_absent": scans.share(absent, is_covid),
            "sizeable_called_absent": scans.share(absent, sizeable),
            "inconclusive": scans.share(1 - present - absent),
        }


def _overlap(found: Mask, drawn: Mask) -> list[float]:
    return [float((found & drawn).sum()), float(found.sum() + drawn.sum())]


class LungMeasure(StoredMeasure):
    """It notes how the found lungs overlap the drawn ones."""

    def applies(self, sample: Sample) -> bool:
        return sample.lung_mask is not None and not sample.lungs_only

    def note(self, sample: Sample, inspection: Inspection) -> Note:
        found = inspection.lungs  # which the shipped finder has found already
        if self.name != LUNG_FINDER or inspection.refusal:  # it may not have been asked
            found = find_lungs(self.checkpoint.network(Segmenter), inspection.square)
        drawn = sample.mask(sample.lung_mask)
        return Note([*_overlap(found, drawn), bool(drawn.any())])

    def figures(
        self, scans: Resamples, samples: Sequence[Sample], notes: Array
    ) -> dict[str, Estimate]:
        overlaps, totals, _ = notes.T
        has_lung = notes[:, 2] > 0
        return {
            "dice": scans.dice(overlaps, totals),
            "dice_per_scan": scans.mean(2 * overlaps / totals.clip(1), has_lung),
            "no_lung_marked": scans.share(totals > 0, ~has_lung),
        }


class OpacityMeasure(StoredMeasure):
    """It notes the overlap with drawn opacity, the presence score and the share's error."""

    def note(self, sample: Sample, inspection: Inspection) -> Note:
        found, given = find_opacity(inspection, self.checkpoint), known_share(sample)
        is_drawn = sample.lesion_mask or (sample.lung_mask and given == 0)
        overlap = _overlap(found.mask, sample.mask(sample.lesion_mask)) if is_drawn else [0, 0]
        error = (
            math.nan if sample.opacity_share is None else abs(found.share - sample.opacity_share)
        )
        return Note([*overlap, found.presence, given == 0, error])

    def figures(
        self, scans: Resamples, samples: Sequence[Sample], notes: Array
    ) -> dict[str, Estimate]:
        overlaps, totals, presence, clear, errors = notes.T
        figures = {"dice": scans.dice(overlaps, totals)} if overlaps.any() else {}
        return figures | {
            "auc": scans.auc(clear == 0, presence),
            "share_error": scans.mean(errors, ~np.isnan(errors)),
        }


class InputCheckMeasure(StoredMeasure):
    """It notes whether a scan is refused, and whether it is inverted."""

    def note(self, sample: Sample, inspection: Inspection) -> Note:
        return Note([inspection.refusal is not None, inspection.inverted])

    def figures(
        self, scans: Resamples, samples: Sequence[Sample], notes: Array
    ) -> dict[str, Estimate]:
        return {"refused": scans.share(notes[:, 0]), "inverted": scans.share(notes[:, 1])}


_MEASURES = {
    READING: ReadingMeasure,
    LUNG_FINDER: LungMeasure,
    LESION_FINDER: OpacityMeasure,
    INPUT_CHECK: InputCheckMeasure,
}


def measure_for(checkpoint: Checkpoint) -> StoredMeasure:
    """The measure that suits a checkpoint's family."""
    return _MEASURES.get(checkpoint.card.spec.family, ClassifierMeasure)(checkpoint)
