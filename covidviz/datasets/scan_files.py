"""Which of a folder's files are its scans."""

import filecmp
import os
from collections.abc import Sequence
from pathlib import Path

from covidviz.datasets.names import is_mask_file, is_mask_folder, parse_split, tidy
from covidviz.datasets.samples import note_on
from covidviz.scans.files import File
from covidviz.scans.loader import is_meant_as_scan


def scans_among(files: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """The files that are meant as scans and are neither masks nor a nested copy, with notes."""
    images = [path for path in files if is_meant_as_scan(File.on_disk(path))]
    if not images:
        return [], []
    shared = len(Path(os.path.commonpath({path.parent for path in images})).parts)
    scans: list[Path] = []
    masks: list[Path] = []
    for path in images:
        in_masks = any(is_mask_folder(tidy(name)) for name in path.parts[shared:-1])
        (masks if in_masks or is_mask_file(path.stem) else scans).append(path)
    nested = _nested_copies(scans, shared)
    notes = note_on(masks, "Masks, passed over")
    notes += note_on(sorted(nested), "Files in a copy of the set inside itself, passed over")
    return [path for path in scans if path not in nested], notes


def _nested_copies(scans: Sequence[Path], shared: int) -> set[Path]:
    """Files that lie at the same path, with the same bytes, one wrapping folder further up."""
    known = {path.parts for path in scans}

    def is_copy(path: Path) -> bool:
        parts = path.parts
        wrappers = (i for i in range(shared, len(parts) - 2) if not parse_split(parts[i]))
        originals = (parts[:i] + parts[i + 1 :] for i in wrappers)
        return any(x in known and filecmp.cmp(path, Path(*x), shallow=False) for x in originals)

    return {*filter(is_copy, scans)}
