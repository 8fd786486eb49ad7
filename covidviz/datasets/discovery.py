"""Which folders of a data root are datasets. It glances at each, as a root may be vast."""

import os
from itertools import islice
from pathlib import Path

from covidviz.datasets.labels import meaning_of
from covidviz.datasets.names import is_image_folder, is_mask_folder, split_within, tidy
from covidviz.datasets.table import parse_table
from covidviz.errors import CovidvizError
from covidviz.scans.files import File, is_clutter
from covidviz.scans.loader import is_meant_as_scan

_GLANCE = 50  # lines of a table, and entries of a folder


def datasets_under(root: Path) -> list[Path]:
    """The root, or the folders up to two levels below it, that hold scans in classes."""
    return [x for x in _datasets(root, 2) if x.resolve().is_relative_to(root.resolve())]


def _datasets(folder: Path, depth: int) -> list[Path]:
    if _shows_its_classes(folder):
        return [folder]
    parts = _parts(folder)
    inner = [found for part in parts if depth for found in _datasets(part, depth - 1)]
    # Its parts may be classes with names of their own, or sources that share their classes.
    are_sources = len({tuple(x.name for x in _parts(part)) for part in parts}) == 1
    is_one = parts[1:] and (
        not any(map(_shows_its_classes, inner))
        or (are_sources and not any(map(_has_table_of_classes, parts)))
    )
    return [folder, *inner] if is_one else inner


def _shows_its_classes(folder: Path) -> bool:
    """By a table, by class folders inside its splits, or by its folders' names."""
    if _has_table_of_classes(folder) and _holds_scans(folder):
        return True
    parts = _parts(folder)
    if any(split_within(tidy(part.name))[0] and _parts(part)[1:] for part in parts):
        return True
    meanings = {meaning_of(part.name) for part in parts}
    return len(meanings) > 1 and not any(map(_shows_its_classes, parts))


def _has_table_of_classes(folder: Path) -> bool:
    """A class repeats, so a table in which nothing does is of something else."""
    for path in islice(folder.glob("[!.]*.[cCtT][sS][vV]"), _GLANCE):
        try:
            with path.open("rb") as file:
                table = parse_table(path, b"".join(islice(file, _GLANCE)))
        except (CovidvizError, OSError):
            continue
        repeats = any(len({*table.cells(x)}) <= len(table.rows) / 2 for x in table.columns)
        if (
            table.usual("label")
            or (table.usual("path") and repeats)
            or (repeats and not _parts(folder)[1:])
        ):
            return True
    return False


def _parts(folder: Path) -> list[Path]:
    """The folders in it that hold scans, less those that are named for masks or for all images."""
    inside = sorted(folder / name for name in next(os.walk(folder), ("", [], []))[1])
    names = ((x, tidy(x.name)) for x in inside[:_GLANCE] if not is_clutter(x.name))
    return [
        x
        for x, name in names
        if not (is_mask_folder(name) or is_image_folder(name)) and _holds_scans(x)
    ]


def _holds_scans(folder: Path) -> bool:
    for inner, _, names in islice(os.walk(folder, followlinks=True), _GLANCE):
        paths = (Path(inner, name) for name in names[:_GLANCE] if not is_clutter(name))
        if any(is_meant_as_scan(File.on_disk(path)) for path in paths):
            return True
    return False
