"""Opening one or more datasets, ready to train or evaluate on."""

import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from covidviz.datasets.folders import read_folders
from covidviz.datasets.manifest import read_manifest
from covidviz.datasets.samples import Sample
from covidviz.datasets.splits import Pairs, complete_splits, leaking
from covidviz.datasets.store import store_zip
from covidviz.datasets.survey import survey
from covidviz.errors import CovidvizError
from covidviz.scans.files import File, is_clutter
from covidviz.scans.fingerprints import copy_pairs
from covidviz.scans.scan import Grey

MAX_SCANS = 100_000


@dataclass(frozen=True, eq=False)
class Dataset:
    readable: list[Sample]  # each with a split
    unreadable: list[tuple[Path, str]]
    copies: Pairs  # of `readable`, as are the next two
    borders: Grey
    leaks: np.ndarray

    @property
    def samples(self) -> list[Sample]:
        """The readable samples, less those that would leak a held-out patient or picture."""
        return [sample for sample, leak in zip(self.readable, self.leaks, strict=True) if not leak]


def open_dataset(paths: Iterable[Path], *, inside: Collection[Path] | None = None) -> Dataset:
    """Manifests or folders as one dataset. With `inside`, no file may lie outside those folders."""
    readable, unreadable, fingerprints, borders, copies = [], [], [], [], []
    for path in paths:
        listed = _list(path)
        if inside is not None:
            _check_inside(listed, inside)
        seen = survey(listed)
        unreadable += [(s.path, why) for s, why in zip(listed, seen.faults, strict=True) if why]
        good = np.flatnonzero([not fault for fault in seen.faults])
        if not len(good):
            raise CovidvizError(f"No scan in {path.name} can be read. {seen.faults[0]}")
        samples = [listed[number] for number in good]
        copies.append(copy_pairs(seen.fingerprints[good]))
        splits = complete_splits(samples, copies[-1])
        readable += [replace(s, split=split) for s, split in zip(samples, splits, strict=True)]
        fingerprints.append(seen.fingerprints[good])
        borders.append(seen.borders[good])
    pairs = copies[0] if len(copies) == 1 else copy_pairs(np.concatenate(fingerprints))
    return Dataset(readable, unreadable, pairs, np.concatenate(borders), leaking(readable, pairs))


def select(
    samples: Sequence[Sample], *, leave_out: Collection[str] = (), merge: Mapping[str, str] = {}
) -> list[Sample]:
    """Drop the sources, classes or "source/class" in `leave_out`, then rename classes."""

    def names(sample: Sample) -> set[str]:
        return {sample.source, sample.label, f"{sample.source}/{sample.label}"}

    dropped = {name.casefold() for name in leave_out}
    renamed = {old.casefold(): new.casefold() for old, new in merge.items()}
    if unknown := sorted({*dropped, *renamed}.difference(*map(names, samples))):
        raise CovidvizError(f"The dataset has no class or source named '{unknown[0]}'.")
    return [
        replace(sample, label=renamed.get(sample.label, sample.label))
        for sample in samples
        if not names(sample) & dropped
    ]


def _list(path: Path) -> list[Sample]:
    if not path.exists():
        raise CovidvizError(f"There is no dataset at {path}.")
    if path.is_file() and zipfile.is_zipfile(path):
        path = store_zip(File.on_disk(path))
    manifest = path if path.is_file() else _find_manifest(path)
    samples = read_manifest(manifest) if manifest else read_folders(path)
    if not samples:
        raise CovidvizError(
            f"{path.name} holds no scans. It needs class folders or a manifest.csv."
        )
    if len(samples) > MAX_SCANS:
        raise CovidvizError(f"{path.name} has {len(samples):,} scans. The limit is {MAX_SCANS:,}.")
    return samples


def _find_manifest(folder: Path) -> Path | None:
    """In the folder, or in a folder that only wraps it."""
    entries = [entry for entry in folder.iterdir() if not is_clutter(entry.name)]
    for entry in entries:
        if entry.name.casefold() == "manifest.csv":
            return entry
    folders = [entry for entry in entries if entry.is_dir() and not entry.is_symlink()]
    return _find_manifest(folders[0]) if len(folders) == 1 else None


def _check_inside(samples: Sequence[Sample], folders: Collection[Path]) -> None:
    roots = [folder.resolve() for folder in folders]
    for sample in samples:
        for path in filter(None, (sample.path, sample.lung_mask, sample.lesion_mask)):
            if not any(map(path.resolve().is_relative_to, roots)):
                raise CovidvizError("This dataset points to a file outside its folder.")
