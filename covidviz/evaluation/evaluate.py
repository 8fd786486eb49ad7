"""Measuring stored models, on the path that an upload takes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from covidviz.datasets.labels import match_labels
from covidviz.datasets.samples import SPLITS, Sample
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.errors import CovidvizError
from covidviz.evaluation.measures import Measure
from covidviz.evaluation.pairs import verification_figures
from covidviz.metrics.figures import Array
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
    fingerprints: Grey
    embeddings: Array  # a row for each scan, from a Siamese model alone

    def seen_in_training(self) -> Array:
        return seen_before(self.fingerprints, self.measure.checkpoint.extra("fingerprints").numpy())

    def measured(self, rows: Array) -> Measured:
        labels = np.array([sample.label for sample in self.samples])[rows]
        patients = np.array([sample.patient for sample in self.samples])[rows]
        notes = self.notes[rows]
        figures = with_intervals(lambda x: self.measure.figures(labels[x], notes[x]), patients)
        if self.embeddings.size:
            samples = [self.samples[row] for row in np.flatnonzero(rows)]
            network = self.measure.checkpoint.network(Siamese)
            figures |= verification_figures(network, samples, self.embeddings[rows])
        return Measured.model_validate({"scans": len(labels), "figures": figures})

    def figures(self) -> Figures:
        """By split: each source, all of them, and all but those that training left out."""
        splits = np.array([sample.split for sample in self.samples])
        sources = np.array([sample.source for sample in self.samples])
        figures: Figures = {}
        for split in (split for split in SPLITS if split in splits):
            inside = splits == split
            present = sorted({str(source) for source in sources[inside]})
            left_out = [x for x in present if x in self.measure.checkpoint.card.recipe["leave_out"]]
            groups = {ALL: inside}
            if 0 < len(left_out) < len(present):
                groups[pool_name(left_out)] = inside & ~np.isin(sources, left_out)
            groups |= {source: inside & (sources == source) for source in present if present[1:]}
            figures[split] = {name: self.measured(rows) for name, rows in groups.items()}
        return figures


def observe(
    measures: Sequence[Measure], samples: Sequence[Sample], modality: Modality | None
) -> list[Outcomes]:
    """Run each measure on each scan. Scans that the input check would refuse are scored too."""
    rows: list[list[tuple[Sample, list[float], Grey, Array]]] = [[] for _ in measures]
    wanted = [s for s in samples if any(measure.applies(s) for measure in measures)]
    for sample in track(wanted, "Evaluating"):
        inspection = inspect_sample(sample, modality)
        mark = fingerprint(inspection.square)
        for measure, noted in zip(measures, rows, strict=True):
            if measure.applies(sample):
                note = measure.note(sample, inspection)
                noted.append((sample, note, mark, measure.embedding(inspection)))
    return [
        Outcomes(
            measure,
            [row[0] for row in noted],
            np.array([row[1] for row in noted], float),
            np.array([row[2] for row in noted], np.uint8).reshape(-1, 32),
            np.array([row[3] for row in noted], np.float32),
        )
        for measure, noted in zip(measures, rows, strict=True)
    ]


def in_splits(samples: Sequence[Sample], splits: Collection[str] | None) -> list[Sample]:
    """By default the held-out splits. With "all", every sample counts as `test`."""
    if splits and ALL in splits:
        chosen = [replace(sample, split="test") for sample in samples]
    else:
        chosen = [sample for sample in samples if sample.split in (splits or ("test", "external"))]
    if not chosen:
        raise CovidvizError("The dataset has no scans in that split. Try --split all.")
    return chosen


def relabel(
    samples: Sequence[Sample], labels: Sequence[str], given: Mapping[str, str]
) -> list[Sample]:
    """The samples under a model's labels, as `given` or else by what their class names mean."""
    if not labels:
        return list(samples)
    matched = match_labels({sample.label for sample in samples}, labels) | dict(given)
    if unclear := sorted(name for name, label in matched.items() if label not in labels):
        raise CovidvizError(
            f"The class '{unclear[0]}' is none of the model's: {', '.join(labels)}. "
            f"Say which it is, as in --map '{unclear[0]}={labels[0]}', or use --leave-out."
        )
    return [replace(sample, label=matched[sample.label] or "") for sample in samples]


def write_figures(checkpoint: Checkpoint, figures: Figures, control: Figures) -> None:
    """Replace the card's figures for the splits that were measured."""
    card = checkpoint.card
    update = {
        "figures": card.figures | figures,
        "lungs_blacked_out": card.lungs_blacked_out | control,
    }
    checkpoint.rewrite_card(card.model_copy(update=update))
