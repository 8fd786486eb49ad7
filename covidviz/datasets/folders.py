"""Datasets laid out as one folder per class."""

from pathlib import Path

from covidviz.datasets.manifest import parse_split
from covidviz.datasets.samples import Sample
from covidviz.scans.files import File, files_under
from covidviz.scans.loader import is_meant_as_scan

_MASK_FOLDERS = {"mask", "masks"}
_IMAGE_FOLDERS = {"image", "images"}


def read_folders(root: Path) -> list[Sample]:
    """Read `[train|val|test/]class/[images/]scan`, under any folders that wrap it all."""
    found = []
    for path in files_under(root):
        folders = [part.strip().casefold() for part in path.relative_to(root).parts[:-1]]
        classes = [name for name in folders if not parse_split(name) and name not in _IMAGE_FOLDERS]
        if (
            classes
            and not _MASK_FOLDERS.intersection(folders)
            and is_meant_as_scan(File.on_disk(path))
        ):
            found.append((path, classes, next(filter(None, map(parse_split, folders)), None)))

    # The class is the first folder in which the scans' paths differ.
    depth = 0
    while len({classes[depth] for _, classes, _ in found}) == 1 and all(
        len(classes) > depth + 1 for _, classes, _ in found
    ):
        depth += 1
    return [
        Sample(
            path=path,
            label=classes[depth],
            source=root.resolve().name.casefold(),
            patient=str(path),
            split=split,
        )
        for path, classes, split in found
    ]
