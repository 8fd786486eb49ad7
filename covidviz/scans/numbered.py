"""Pictures whose names and sizes suggest that they are the slices of one study."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from covidviz.scans.files import File
from covidviz.scans.pictures import picture_size
from covidviz.scans.scan import FEWEST_SLICES

_NUMBER = re.compile(r"(\d{1,30})")


def natural_order(name: str) -> list[str | int]:
    """A key that puts 2 before 10."""
    return [int(part) if place % 2 else part for place, part in enumerate(_NUMBER.split(name))]


def numbered_runs(pictures: Sequence[File]) -> Iterator[list[File]]:
    """Each run has one folder, one size, and names that differ in a running number."""
    alike: dict[object, list[File]] = defaultdict(list)
    for file in pictures:
        path = PurePath(file.name)
        alike[path.parent, *natural_order(path.name)[::2]].append(file)
    for files in alike.values():
        if len(files) < FEWEST_SLICES:
            continue
        files.sort(key=lambda file: natural_order(file.name))
        numbers = [natural_order(PurePath(file.name).name)[1::2] for file in files]
        counts = [len(set(column)) for column in zip(*numbers, strict=True)]
        # Numbers before the running one name a patient or a series, as in p2-017.png.
        varying = [place for place, count in enumerate(counts) if count > 1]
        if not varying:
            continue
        running = counts.index(len(files)) if len(files) in counts else varying[-1]
        runs: dict[object, list[File]] = defaultdict(list)
        for file, own in zip(files, numbers, strict=True):
            runs[picture_size(file), *own[:running]].append(file)
        yield from (run for run in runs.values() if len(run) >= FEWEST_SLICES)
