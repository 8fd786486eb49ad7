"""Datasets laid out as one folder per class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from covidviz.datasets.labels import meaning_of
from covidviz.datasets.names import is_image_folder, parse_split, split_within, tidy
from covidviz.datasets.samples import Listing, Sample, Split, note_on

_MOST_SOURCES = 4  # more folders than this, each with its class folders, are patients
_NO_PATIENT = re.compile(r"data|ct|cxr|x-?rays?|pa|ap|frontal|viral|virus|bacterial?")


@dataclass(frozen=True)
class _Place:
    path: Path
    folders: list[str]  # without those that name a split or only hold images
    split: Split | None


def read_folders(root: Path, scans: Sequence[Path], source: str) -> Listing:
    """Read `[split/]class/[patient/]scan`, under any folders that wrap it all."""
    places = _places(root, scans)
    wrappers = _count_wrappers(places)
    depth = _class_depth(places, wrappers)
    loose = [place.path for place in places if len(place.folders) <= depth]
    notes = note_on(loose, "Pictures in no class folder, passed over")
    places = [place for place in places if len(place.folders) > depth]

    above = {"-".join(place.folders[wrappers:depth]) for place in places}
    above_is_patient = len(above) > _MOST_SOURCES
    if len(above) > 1:
        role = "patients" if above_is_patient else "sources"
        notes.append(f"The {len(above):,} folders above the classes are taken for {role}.")
    below = {(x.folders[depth], *x.folders[depth + 1 : depth + 2]) for x in places}
    patients = {names for names in below if names[1:] and not _NO_PATIENT.fullmatch(names[1])}
    if patients and not above_is_patient:
        notes.append(
            f"The {len(patients):,} folders below the classes, such as "
            f"{'/'.join(min(patients))}, are taken for patients."
        )

    def sample(place: _Place) -> Sample:
        outer, inner = "-".join(place.folders[wrappers:depth]), place.folders[depth : depth + 2]
        patient = "/".join(inner) if tuple(inner) in patients else str(place.path)
        if above_is_patient:
            return Sample(place.path, inner[0], source, outer, place.split)
        return Sample(
            place.path, inner[0], outer if above - {outer} else source, patient, place.split
        )

    return Listing([*map(sample, places)], notes)


def _places(root: Path, scans: Sequence[Path]) -> list[_Place]:
    names = {
        folder: [*map(tidy, folder.relative_to(root).parts)] for folder in {x.parent for x in scans}
    }
    # "covid_train" names a split only beside another, or "positive test" would name one too.
    mentioned = {split_within(name)[0] for parts in names.values() for name in parts} - {None}
    has_splits = "train" in mentioned and len(mentioned) > 1

    def read(parts: list[str]) -> tuple[list[str], Split | None]:
        named = [split_within(x) if has_splits or parse_split(x) else (None, x) for x in parts]
        rest = (name for _, name in named if name and not is_image_folder(name))
        split = next((split for split, _ in reversed(named) if split), None)
        return [name for name, _ in groupby(rest)], split  # unpacking often doubles a folder

    found = {folder: read(parts) for folder, parts in names.items()}
    return [_Place(path, *found[path.parent]) for path in scans]


def _count_wrappers(places: Sequence[_Place]) -> int:
    """How many folders hold the whole set, leaving aside the odd picture that lies in them."""
    depth = 0
    while True:
        inside = [place.folders[depth:] for place in places if place.folders[depth:]]
        deeper = sum(len(folders) > 1 for folders in inside)
        if len({folders[0] for folders in inside}) != 1 or deeper <= len(inside) / 2:
            return depth
        depth += 1


def _class_depth(places: Sequence[_Place], first: int) -> int:
    """The first level whose names tell findings apart, or else the first at which paths differ."""
    for depth in range(first, first + 3):
        names = [place.folders[depth] for place in places if place.folders[depth:]]
        meanings = {meaning_of(name) for name in {*names}} - {None}
        if len(names) < 0.9 * len(places):
            break
        # Patients are numbered and many, and may well be named "covid 7".
        if len(meanings) > 1 and sum(name[-1].isdigit() for name in {*names}) <= 2:
            return depth
        if meanings and not _repeats(places, depth):
            break
    return first


def _repeats(places: Sequence[_Place], depth: int) -> bool:
    """Whether a folder at this level holds several findings, and so is not a class itself."""
    pairs = {tuple(place.folders[depth : depth + 2]) for place in places}
    found = {(pair[0], meaning_of(pair[1])) for pair in pairs if pair[1:] and meaning_of(pair[0])}
    holders = [outer for outer, meaning in found if meaning]
    return len(holders) > len({*holders})
