"""Opening one or more datasets, ready to train or evaluate on."""

import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from covidviz.datasets.columns import NO_ANSWERS, Columns
from covidviz.datasets.listing import list_dataset
from covidviz.datasets.names import tidy
from covidviz.datasets.patients import apart_by_source, with_dicom_patients
from covidviz.datasets.samples import Listing, Sample
from covidviz.datasets.splits import Pairs, complete_splits, leaking
from covidviz.datasets.store import unpack_zip
from covidviz.datasets.survey import survey
from covidviz.errors import CovidvizError
from covidviz.scans.fingerprints import copy_pairs
from covidviz.scans.scan import Grey

MAX_SCANS = 100_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled scans with their splits, and what was found in looking at each file."""

    readable: list[Sample]  # each with a split
    unreadable: list[tuple[Path, str]]
    copies: Pairs  # of `readable`, as are the next three
    fingerprints: Grey
    borders: Grey
    leaks: np.ndarray
    notes: list[str]  # how the layout was understood, and what was passed over
    zips: dict[Path, Path]  # by the temporary folder that each is unpacked in
    unsplit: frozenset[Path]  # the scans of datasets that name no splits of their own

    @property
    def samples(self) -> list[Sample]:
        """The readable samples, less those that would leak a held-out patient or picture."""
        return [sample for sample, leak in zip(self.readable, self.leaks, strict=True) if not leak]

    @property
    def remarks(self) -> list[str]:
        """Its notes, and a line for each file that can't be read."""
        return self.notes + [f"Skipped {self.shown(path)}. {why}" for path, why in self.unreadable]

    def shown(self, path: Path) -> Path:
        """A file's path as the user knows it, which for a zip's is inside the zip."""
        inside = (
            x / path.relative_to(at) for at, x in self.zips.items() if path.is_relative_to(at)
        )
        return next(inside, path)

    def subset(self, kept: Mapping[int, Sample]) -> "Dataset":
        """Only the readable samples with these numbers, each replaced by the one given."""
        numbers = np.array([*kept], int)
        places = np.full(len(self.readable), -1)
        places[numbers] = np.arange(len(numbers))
        copies = places[self.copies]
        return replace(
            self,
            readable=[*kept.values()],
            copies=copies[(copies >= 0).all(1)],
            fingerprints=self.fingerprints[numbers],
            borders=self.borders[numbers],
            leaks=self.leaks[numbers],
        )

    def select(
        self, *, leave_out: Collection[str] = (), merge: Mapping[str, str] = {}
    ) -> "Dataset":
        """With classes left out and merged as `select` does. No scan changes its split."""
        if not (kept := _selected(self.readable, leave_out, merge)):
            raise CovidvizError("Every scan was left out.")
        return self.subset(kept)


def open_dataset(
    paths: Iterable[Path | str],
    *,
    columns: Columns = NO_ANSWERS,
    inside: Collection[Path] | None = None,
) -> Dataset:
    """Folders, zips or tables as one dataset. With `inside`, no file may lie outside those folders.

    Raises `Unclear` if a table leaves a question open. `columns` holds the answers.
    """
    readable, unreadable, notes, fingerprints, borders, copies = [], [], [], [], [], []
    zips, sources = {}, _source_names(map(Path, paths))
    unsplit: set[Path] = set()
    for path, source in sources.items():
        place = path
        if path.is_file() and zipfile.is_zipfile(path):
            zips[place := unpack_zip(path)] = path
        listed = _list(place, columns, source)
        if inside is not None:
            _check_inside(listed.samples, inside)
        seen = survey(listed.samples)
        unreadable += [(s.path, x) for s, x in zip(listed.samples, seen.faults, strict=True) if x]
        good = np.flatnonzero([not fault for fault in seen.faults])
        if not len(good):
            raise CovidvizError(f"No scan in {path.name} can be read. {seen.faults[0]}")
        known = with_dicom_patients(
            [listed.samples[number] for number in good], [seen.patients[number] for number in good]
        )
        if not any(sample.split for sample in known.samples):
            unsplit |= {sample.path for sample in known.samples}
        copies.append(copy_pairs(seen.fingerprints[good]))
        splits = complete_splits(known.samples, copies[-1])
        readable += [replace(s, split=x) for s, x in zip(known.samples, splits, strict=True)]
        fingerprints.append(seen.fingerprints[good])
        borders.append(seen.borders[good])
        notes += [
            f"{path.name}: {x}" if len(sources) > 1 else x for x in listed.notes + known.notes
        ]
    readable, marks = apart_by_source(readable), np.concatenate(fingerprints)
    pairs = copies[0] if len(copies) == 1 else copy_pairs(marks)
    leaks = leaking(readable, pairs)
    return Dataset(
        readable,
        unreadable,
        pairs,
        marks,
        np.concatenate(borders),
        leaks,
        notes,
        zips,
        frozenset(unsplit),
    )


def select(
    samples: Sequence[Sample], *, leave_out: Collection[str] = (), merge: Mapping[str, str] = {}
) -> list[Sample]:
    """Drop the classes, sources or "source/class" in `leave_out`, then rename classes.

    A name that a class and a source share means the class. "source/*" always means the source.
    """
    return [*_selected(samples, leave_out, merge).values()]


def _selected(
    samples: Sequence[Sample], leave_out: Collection[str], merge: Mapping[str, str]
) -> dict[int, Sample]:
    classes = {sample.label for sample in samples}

    def names(sample: Sample) -> set[str]:
        own = {sample.label, f"{sample.source}/{sample.label}", f"{sample.source}/*"}
        return own | ({sample.source} - classes)

    dropped = {*map(tidy, leave_out)}
    renamed = {tidy(old): tidy(new) for old, new in merge.items()}
    if unknown := sorted(dropped.difference(*map(names, samples))):
        raise CovidvizError(f"The dataset has no class or source named '{unknown[0]}'.")
    if unknown := sorted({*renamed} - classes):
        raise CovidvizError(f"The dataset has no class named '{unknown[0]}'.")
    return {
        number: replace(sample, label=renamed.get(sample.label, sample.label))
        for number, sample in enumerate(samples)
        if not names(sample) & dropped
    }


def _source_names(paths: Iterable[Path]) -> dict[Path, str]:
    """Each dataset is named after its folder or zip. Different ones never share a name."""
    by_place: dict[Path, str] = {}
    names = {}
    for path in paths:
        if not path.exists():
            raise CovidvizError(f"There is no dataset at {path}.")
        place = path.resolve()
        if place.is_file() and not zipfile.is_zipfile(place):
            place = place.parent
        name = tidy(place.stem if place.is_file() else place.name)
        taken = name in by_place.values()
        names[path] = by_place.setdefault(place, f"{name}-{len(by_place) + 1}" if taken else name)
    return names


def _list(path: Path, columns: Columns, source: str) -> Listing:
    listed = list_dataset(path, columns, source)
    if not (count := len(listed.samples)):
        needs = "It needs a folder for each class, or a CSV file that names the images."
        raise CovidvizError(
            " ".join([f"{path.name} holds no scans in classes.", needs, *listed.notes])
        )
    if count > MAX_SCANS:
        raise CovidvizError(f"{path.name} has {count:,} scans. The limit is {MAX_SCANS:,}.")
    return listed


def _check_inside(samples: Sequence[Sample], folders: Collection[Path]) -> None:
    roots = [folder.resolve() for folder in folders]
    for sample in samples:
        for path in filter(None, (sample.path, sample.lung_mask, sample.lesion_mask)):
            if not any(map(path.resolve().is_relative_to, roots)):
                raise CovidvizError("This dataset points to a file outside its folder.")
