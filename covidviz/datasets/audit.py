"""What in a dataset could make a model look better than it is."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from covidviz.datasets.dataset import Dataset
from covidviz.datasets.samples import Sample
from covidviz.metrics.figures import balanced_accuracy

_IMBALANCED = 3
_SHORTCUT = 0.3  # of the way from chance to perfect


@dataclass(frozen=True)
class Audit:
    counts: Counter[tuple[str, str]]  # by label and split
    copies: list[tuple[Sample, Sample]]
    crossing_patients: list[str]
    border_accuracy: float | None  # balanced, on held-out scans, from the image border alone
    warnings: list[str]


def audit(dataset: Dataset) -> Audit:
    samples = dataset.readable
    sizes = Counter(sample.label for sample in samples)
    copies = [(samples[one], samples[other]) for one, other in dataset.copies]
    splits = Counter(patient for patient, _ in {(s.patient, s.split) for s in samples})
    crossing = sorted(patient for patient, count in splits.items() if count > 1)
    border = _border_accuracy(dataset)
    chance = 1 / len(sizes)
    (largest, most), (smallest, least) = sizes.most_common()[0], sizes.most_common()[-1]
    conflicts = sum(one.label != other.label for one, other in copies)

    tallies = {
        "Files that can't be read, and are skipped": len(dataset.unreadable),
        "Pairs of copies or near copies": len(copies),
        "Pairs of copies with different labels": conflicts,
        "Patients in more than one split": len(crossing),
        "Scans set aside because their patient or a copy is held out": int(dataset.leaks.sum()),
    }
    warnings = [f"{what}: {count:,}." for what, count in tallies.items() if count]
    if most >= _IMBALANCED * least:
        warnings.append(
            f"'{largest}' has {most / least:.0f} times the scans of '{smallest}'. Training draws "
            "the classes evenly."
        )
    if not any(sample.has_patient_id for sample in samples):
        warnings.append(
            "There are no patient ids, so one patient's scans may be on both sides of a split and "
            "flatter the test figures."
        )
    if border is not None and border > chance + _SHORTCUT * (1 - chance):
        warnings.append(
            f"The image border alone gives {border:.0%} balanced accuracy, where chance is "
            f"{chance:.0%}. A model may learn the source and not the disease: use the lung view."
        )
    counts = Counter((sample.label, str(sample.split)) for sample in dataset.samples)
    return Audit(counts, copies, crossing, border, warnings)


def _border_accuracy(dataset: Dataset) -> float | None:
    labels = np.array([sample.label for sample in dataset.readable])
    splits = np.array([sample.split for sample in dataset.readable])
    training = np.flatnonzero((splits == "train") & ~dataset.leaks)
    checking = splits == "val"
    if len({*labels[training]}) < 2 or len({*labels[checking]}) < 2:
        return None
    training = np.random.default_rng(0).permutation(training)[:4000]
    trees = ExtraTreesClassifier(60, min_samples_leaf=2, class_weight="balanced", random_state=0)
    trees.fit(dataset.borders[training], labels[training])
    return balanced_accuracy(labels[checking], trees.predict(dataset.borders[checking]))
