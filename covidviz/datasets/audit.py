"""What in a dataset could make a model look better than it is. Page and command both show this."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from covidviz.datasets.dataset import Dataset
from covidviz.datasets.samples import SPLITS, Sample

_IMBALANCED = 3
_SHORTCUT = 0.3  # of the way from chance to perfect


@dataclass(frozen=True)
class Audit:
    """A dataset's counts, and what is suspect in it."""

    counts: dict[str, dict[str, int]]  # of the scans in use, by class and then by split
    patients: int | None  # None without patient ids
    copies: list[tuple[Sample, Sample]]
    crossing_patients: list[str]
    border_accuracy: float | None  # balanced, on held-out scans, from the image border alone
    notes: list[str]  # how the layout was understood
    warnings: list[str]
    obstacle: str | None  # why no classifier can be trained on these classes

    @property
    def summary(self) -> str:
        """Such as "300 scans, 80 patients, 3 classes"."""
        scans = sum(sum(row.values()) for row in self.counts.values())
        counted = {"scan": scans, "patient": self.patients, "class": len(self.counts)}
        return ", ".join(
            f"{count:,} {noun}{('es' if noun == 'class' else 's') * (count > 1)}"
            for noun, count in counted.items()
            if count
        )

    @property
    def shortcut_check(self) -> list[str]:
        """Its result as a sentence, or none if the dataset is too small for it."""
        if self.border_accuracy is None:
            return []
        accuracy = f"{self.border_accuracy:.0%} balanced accuracy"
        return [f"Shortcut check: the image border alone gives {accuracy}."]


def audit(dataset: Dataset) -> Audit:
    """Look for imbalance, copies, patients across splits and a shortcut in the border."""
    samples, used = dataset.readable, dataset.samples
    tally = Counter((sample.label, sample.split) for sample in used)
    present = [split for split in SPLITS if any(split == other for _, other in tally)]
    counts: dict[str, dict[str, int]] = {
        label: {split: tally[label, split] for split in present}
        for label in sorted({sample.label for sample in samples})
    }
    copies = [(samples[one], samples[other]) for one, other in dataset.copies]
    splits = Counter(patient for patient, _ in {(s.patient, s.split) for s in samples})
    crossing = sorted(patient for patient, count in splits.items() if count > 1)
    has_ids = any(sample.has_patient_id for sample in samples)
    border, chance = _border_accuracy(dataset), 1 / len(counts)

    tallies = {
        "Files that can't be read, and are skipped": len(dataset.unreadable),
        "Pairs of copies or near copies": len(copies),
        "Pairs of copies with different labels": sum(a.label != b.label for a, b in copies),
        "Patients in more than one split": len(crossing),
        "Scans set aside because their patient or a copy is held out": int(dataset.leaks.sum()),
    }
    warnings = [f"{what}: {count:,}." for what, count in tallies.items() if count]
    warnings += _class_warnings(samples, counts)
    if not has_ids:
        warnings.append(
            "There are no patient ids, so one patient's scans may be on both sides of a split and "
            "flatter the test figures."
        )
    if border is not None and border > chance + _SHORTCUT * (1 - chance):
        warnings.append(
            f"The image border alone gives {border:.0%} balanced accuracy, where chance is "
            f"{chance:.0%}. A model may learn the source and not the disease: use the lung view."
        )
    patients = len({sample.patient for sample in used}) if has_ids else None
    return Audit(
        counts, patients, copies, crossing, border, dataset.notes, warnings, class_obstacle(used)
    )


def class_obstacle(samples: Sequence[Sample]) -> str | None:
    """Why a classifier can't be trained and fairly tested on these samples, if it can't."""
    trained = sorted({sample.label for sample in samples if sample.split == "train"})
    for split in ("test", "val"):
        held_out = Counter(s.label for s in samples if s.split == split and s.label not in trained)
        for label, count in sorted(held_out.items()):
            alike = get_close_matches(label, trained, 1)
            advice = (
                f"If it means '{alike[0]}', merge the two" if alike else "Merge it with another"
            )
            return (
                f"The class '{label}' has {count:,} of the scans in {split} but none in train, so "
                f"no model can learn it. {advice}, or else leave it out."
            )
    if len(trained) == 1:
        return f"Training needs two classes or more, and found only '{trained[0]}'."
    return None


def _class_warnings(samples: Sequence[Sample], counts: dict[str, dict[str, int]]) -> list[str]:
    sizes = Counter(sample.label for sample in samples).most_common()
    (largest, most), (smallest, least) = sizes[0], sizes[-1]
    warnings = []
    if most >= _IMBALANCED * least:
        warnings.append(
            f"'{largest}' has {most / least:.0f} times the scans of '{smallest}'. Training draws "
            "the classes evenly."
        )
    for split in ("val", "test"):
        if absent := [
            f"'{x}'" for x, row in counts.items() if row.get("train") and not row.get(split)
        ]:
            warnings.append(
                f"There is no scan of {', '.join(absent)} in {split}, so the figures on {split} "
                "don't cover every class."
            )
    return warnings


def _border_accuracy(dataset: Dataset) -> float | None:
    labels = np.array([sample.label for sample in dataset.readable])
    splits = np.array([sample.split for sample in dataset.readable])
    training = np.flatnonzero((splits == "train") & ~dataset.leaks)
    checking = splits == "val"
    if len({*labels[training]}) < 2 or len({*labels[checking]}) < 2:
        return None
    from sklearn.ensemble import ExtraTreesClassifier  # slow to import

    from covidviz.metrics.figures import balanced_accuracy

    training = np.random.default_rng(0).permutation(training)[:4000]
    trees = ExtraTreesClassifier(60, min_samples_leaf=2, class_weight="balanced", random_state=0)
    trees.fit(dataset.borders[training], labels[training])
    return balanced_accuracy(labels[checking], trees.predict(dataset.borders[checking]))
