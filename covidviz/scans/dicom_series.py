"""Sorting DICOM files into series."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from os.path import commonpath
from pathlib import PurePath

from pydicom import Dataset

from covidviz.errors import CovidvizError
from covidviz.scans import dicom_header as header
from covidviz.scans.dicom import read_frame
from covidviz.scans.files import File, decoding
from covidviz.scans.limits import check_slices
from covidviz.scans.scan import Entry, LazyScan, Scan, Series, unreadable

_STACKED = {"CT", "MR", "PT"}  # an X-ray series is separate views, and each gets its own answer


@dataclass(frozen=True, eq=False)
class Frame:
    """One image and the little that is kept of its header."""

    scan: LazyScan
    file: str
    series: tuple[object, ...] | None  # None for an image that stands alone
    height: float | None
    number: int
    accessory: str | None


def list_frames(file: File) -> list[Frame]:
    dataset = header.read_dataset(file, pixels=False)
    with decoding("DICOM file"):
        count = header.frame_count(dataset)
        whole: Callable[[], Dataset] = partial(header.read_dataset, file, pixels=True)
        if count > 1:
            whole = cache(whole)
        series = None
        objection = header.objection(dataset)
        if header.code(dataset, "Modality") in _STACKED or (count > 1 and objection):
            uid = dataset.get("SeriesInstanceUID") or PurePath(file.name).parent
            size = dataset.get("Rows"), dataset.get("Columns")
            series = (uid, size, objection, file.name if count > 1 else None)
        names = [f"{file.name} [frame {i + 1}]" for i in range(count)] if count > 1 else [file.name]
        return [
            Frame(
                LazyScan(name, partial(_load, name, whole, frame)),
                file.name,
                series,
                header.height_in_body(dataset, frame) if series else None,
                int(dataset.get("InstanceNumber") or 0) + frame,
                header.accessory(dataset),
            )
            for frame, name in enumerate(names)
        ]


def _load(name: str, dataset: Callable[[], Dataset], frame: int) -> Scan:
    return read_frame(name, dataset(), frame)


def group_frames(frames: Sequence[Frame]) -> list[Entry]:
    by_series: dict[object, list[Frame]] = defaultdict(list)
    for frame in frames:
        by_series[frame.series or frame].append(frame)
    stacks = [stack for series in by_series.values() for stack in _split_repeats(series)]

    entries: list[Entry] = []
    taken: dict[str, int] = defaultdict(int)
    for stack in stacks:
        if len(stack) == 1:
            entries.append(stack[0].scan)
            continue
        name = _shared_name(stack)
        taken[name] += 1
        name += f" [series {taken[name]}]" if taken[name] > 1 else ""
        try:
            check_slices(len(stack))
            entries.append(Series(name, tuple(frame.scan for frame in _head_first(stack))))
        except CovidvizError as error:
            entries.append(unreadable(name, error))
    return entries


def _split_repeats(series: list[Frame]) -> list[list[Frame]]:
    """Anonymisers may give every patient the same series id. Slices at one place betray that."""
    places = {frame.number if frame.height is None else frame.height for frame in series}
    if len(places) == len(series):
        return [series]
    by_folder = defaultdict(list)
    for frame in series:
        by_folder[PurePath(frame.file).parent].append(frame)
    return list(by_folder.values())


def _head_first(stack: list[Frame]) -> list[Frame]:
    if all(frame.height is not None for frame in stack):
        return sorted(stack, key=lambda frame: -(frame.height or 0))
    return sorted(stack, key=lambda frame: (frame.number, frame.file))


def _shared_name(stack: list[Frame]) -> str:
    try:
        return commonpath([frame.file for frame in stack]) or "Series"
    except ValueError:  # absolute and relative paths together
        return "Series"
