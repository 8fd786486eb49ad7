"""Running models over scans, on the path that an upload takes, and drawing their figures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covidviz.datasets.samples import SPLITS, Sample
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.evaluation.measures import ClassifierMeasure, StoredMeasure
from covidviz.evaluation.pairs import verification_figures
from covidviz.evaluation.scoring import Measure, Note, Scored, Scorer
from covidviz.metrics.figures import Array, Estimate, Resamples
from covidviz.metrics.intervals import with_intervals
from covidviz.models.cards import ALL, Figures, Measured, pool_name
from covidviz.models.checkpoints import Checkpoint
from covidviz.models.siamese import Siamese
from covidviz.progress import track
from covidviz.scans.fingerprints import fingerprint, seen_before
from covidviz.scans.scan import Grey, Modality


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a measure noted of each scan that it applies to."""

    measure: Measure
    samples: list[Sample]
    notes: Array
    embeddings: Array  # a row for each scan, which is empty but for a Siamese model
    refusals: Array  # why Diagnose would refuse each scan, or None
    fingerprints: Grey
    seen: Array  # whether the model was trained on each scan, or on another of its patient

    def column(self, name: str) -> Array:
        """One field of every sample, such as "source"."""
        return np.array([getattr(sample, name) for sample in self.samples], str)

    def where(self, inside: Array) -> "Outcomes":
        """Only the scans that are marked."""
        samples = [self.samples[number] for number in np.flatnonzero(inside)]
        arrays = (self.notes, self.embeddings, self.refusals, self.fingerprints, self.seen)
        return Outcomes(self.measure, samples, *(array[inside] for array in arrays))

    def new(self) -> "Outcomes":
        """Only the scans that the model was not trained on."""
        return self.where(~self.seen)

    @cached_property
    def scored(self) -> Scored:
        """Its answers to the question. Only a `Scorer` has them."""
        assert isinstance(self.measure, Scorer)
        return self.measure.scored(self.samples, self.notes)

    def by_split(self) -> dict[str, "Outcomes"]:
        """For each split that has scans."""
        splits = self.column("split")
        return {split: self.where(splits == split) for split in SPLITS if split in splits}

    def figures(self, *, include_seen: bool = False) -> Figures:
        """By split: all sources, all but those that training left out, and each one."""
        counted = self if include_seen else self.new()
        return {split: part._groups() for split, part in counted.by_split().items()}

    def _groups(self) -> dict[str, Measured]:
        measure, sources = self.measure, self.column("source")
        present = np.unique(sources).tolist()
        groups = {ALL: self._measured(in_detail=True)}
        if isinstance(measure, StoredMeasure):
            left_out = [x for x in present if x in measure.checkpoint.card.recipe["leave_out"]]
            if 0 < len(left_out) < len(present):
                pool = self.where(~np.isin(sources, left_out))
                groups[pool_name(left_out)] = pool._measured(in_detail=True)
        each = {x: self.where(sources == x)._measured() for x in present if present[1:]}
        return groups | {f"source {x}" if x in groups else x: found for x, found in each.items()}

    def _measured(self, *, in_detail: bool = False) -> Measured:
        measure, patients = self.measure, self.column("patient")

        def estimate(scans: Resamples) -> dict[str, Estimate]:
            given = scans, self.samples, self.notes
            return measure.figures(*given) | (measure.details(*given) if in_detail else {})

        figures = with_intervals(estimate, patients)
        is_own_question = measure.question.classes is None
        if self.embeddings.size and isinstance(measure, ClassifierMeasure) and is_own_question:
            network = measure.checkpoint.network(Siamese)
            figures |= verification_figures(network, self.embeddings, self.scored.truth, patients)
        return Measured.model_validate({"scans": len(patients), "figures": figures})


class _Observation(NamedTuple):
    sample: Sample
    note: Note
    refusal: str | None
    fingerprint: Grey


def observe(
    measures: Sequence[Measure], samples: Sequence[Sample], modality: Modality | None
) -> list[Outcomes]:
    """Inspect each scan once, and run each measure on it. Refused scans are scored too."""
    rows: list[list[_Observation]] = [[] for _ in measures]
    wanted = [s for s in samples if any(measure.applies(s) for measure in measures)]
    for sample in track(wanted, "Evaluating"):
        # Through the cache, a model that is also part of the reading runs only once.
        inspection = replace(inspect_sample(sample, modality), cache=True)
        mark = fingerprint(inspection.square)
        for measure, noted in zip(measures, rows, strict=True):
            if measure.applies(sample):
                note = measure.note(sample, inspection)
                noted.append(_Observation(sample, note, inspection.refusal, mark))
    return [_gather(measure, noted) for measure, noted in zip(measures, rows, strict=True)]


def _gather(measure: Measure, rows: Sequence[_Observation]) -> Outcomes:
    samples, notes = [row.sample for row in rows], [row.note for row in rows]
    fingerprints = np.array([row.fingerprint for row in rows], np.uint8).reshape(-1, 32)
    return Outcomes(
        measure,
        samples,
        np.array([note.values for note in notes], float),
        np.array([[] if note.embedding is None else note.embedding for note in notes], np.float32),
        np.array([row.refusal for row in rows], object),
        fingerprints,
        seen_by(measure.trained(), samples, fingerprints),
    )


def seen_by(
    checkpoints: Sequence[Checkpoint], samples: Sequence[Sample], fingerprints: Grey
) -> Array:
    """Which scans any of them was trained on. A patient's other scans would flatter it too."""
    seen = np.zeros(len(samples), bool)
    for checkpoint in checkpoints:
        seen |= seen_before(fingerprints, checkpoint.extra("fingerprints").numpy())
    known = {(s.split, s.patient) for s, found in zip(samples, seen, strict=True) if found}
    return np.array([(sample.split, sample.patient) in known for sample in samples], bool)


def write_figures(checkpoint: Checkpoint, figures: Figures, control: Figures) -> None:
    """Replace the card's figures for the splits that were measured."""
    card = checkpoint.card
    update = {
        "figures": card.figures | figures,
        "lungs_blacked_out": card.lungs_blacked_out | control,
    }
    checkpoint.rewrite_card(card.model_copy(update=update))
