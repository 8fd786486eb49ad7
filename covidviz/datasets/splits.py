"""Splits that keep a patient, and copies of an image, on one side."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from covidviz.datasets.samples import SPLITS, Sample, Split

_HELD_OUT_SHARE = 0.15
Pairs = NDArray[np.int64]  # (pairs, 2) of sample numbers


def related_groups(samples: Sequence[Sample], copies: Pairs) -> NDArray[np.int32]:
    """A number for each sample, shared by all that a patient or a copied image links.

    The folders "clear/p1" and "opacity/p1" may hold one person, so they are linked as well.
    """
    first: dict[str, int] = {}
    names = (s.patient.rpartition("/")[2] if s.has_patient_id else s.patient for s in samples)
    same_patient = [(i, first.setdefault(name, i)) for i, name in enumerate(names)]
    links = np.concatenate([np.array(same_patient), copies])
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(samples),) * 2)
    return connected_components(graph, directed=False)[1]


def complete_splits(samples: Sequence[Sample], copies: Pairs) -> list[Split]:
    """Keep the given splits, and carve the missing ones out of the rest, class by class."""
    given = {sample.split for sample in samples}
    missing: list[Split] = [split for split in ("test", "val") if split not in given]
    groups = defaultdict(list)
    for number, group in enumerate(related_groups(samples, copies)):
        if samples[number].split in (None, "train"):
            groups[group].append(number)

    # A group of several classes counts as its first or, if a split then lacks one, as its rarest.
    labels = [sample.label for sample in samples]
    spread = Counter(label for x in groups.values() for label in {labels[number] for number in x})
    first, rarest = defaultdict(list), defaultdict(list)
    for members in groups.values():
        first[labels[members[0]]].append(members)
        rarest[min((labels[number] for number in members), key=spread.__getitem__)].append(members)
    attempts = [_carve(samples, by_label, missing) for by_label in (first, rarest)]
    return max(attempts, key=lambda splits: len({*zip(labels, splits, strict=True)}))


def _carve(
    samples: Sequence[Sample], by_label: Mapping[str, list[list[int]]], missing: Sequence[Split]
) -> list[Split]:
    splits: list[Split] = [sample.split or "train" for sample in samples]
    for remaining in by_label.values():
        random.Random(0).shuffle(remaining)  # never the run's seed: `evaluate` must split alike
        wanted = sum(map(len, remaining)) * _HELD_OUT_SHARE
        remaining.sort(key=lambda members: len(members) <= 2 * wanted)  # a huge group goes last
        for position, split in enumerate(missing):
            taken = 0
            # Leave a group for training, and one for `val` before any goes to `test`.
            while taken < wanted and len(remaining) > len(missing) - position:
                for number in remaining.pop():
                    splits[number] = split
                    taken += 1
    return splits


def leaking(samples: Sequence[Sample], copies: Pairs) -> NDArray[np.bool_]:
    """Which samples have their patient, or a copy of themselves, in a later split."""
    ranks = np.array([SPLITS.index(sample.split or "train") for sample in samples])
    patients = np.unique([sample.patient for sample in samples], return_inverse=True)[1]
    latest = np.zeros(len(samples), int)
    np.maximum.at(latest, patients, ranks)
    latest = latest[patients]
    for one, other in (copies.T, copies.T[::-1]):
        np.maximum.at(latest, one, ranks[other])
    return latest > ranks


def patient_folds(samples: Sequence[Sample], count: int) -> list[list[Sample]]:
    """Parts of near equal size and class mix, such as folds. A patient stays in one part."""
    by_patient = defaultdict(list)
    for sample in samples:
        by_patient[sample.patient].append(sample)
    patients = list(by_patient.values())
    random.Random(0).shuffle(patients)
    parts: list[list[Sample]] = [[] for _ in range(count)]
    counts: list[Counter[str]] = [Counter() for _ in range(count)]
    for scans in sorted(patients, key=len, reverse=True):
        label = scans[0].label
        emptiest = min(range(count), key=lambda part: (counts[part][label], len(parts[part])))
        parts[emptiest] += scans
        counts[emptiest].update(scan.label for scan in scans)
    return parts


def subsample(samples: Sequence[Sample], most: int | None) -> list[Sample]:
    """No more than `most`, drawn so that the classes are as even as they can be."""
    if most is None or len(samples) <= most:
        return list(samples)
    seen: Counter[str] = Counter()

    def place_in_class(sample: Sample) -> int:
        seen[sample.label] += 1
        return seen[sample.label]

    return sorted(random.Random(0).sample(samples, len(samples)), key=place_in_class)[:most]
