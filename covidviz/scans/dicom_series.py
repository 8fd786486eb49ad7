"""From DICOM files to scans and series."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from os.path import commonpath

from pydicom import Dataset

from covidviz.errors import CovidvizError
from covidviz.scans import dicom_header as header
from covidviz.scans.dicom import read_frame
from covidviz.scans.dicom_acquisitions import Frame, acquisitions, belonging_of, is_mixed
from covidviz.scans.dicom_geometry import plane_of, stack_geometry
from covidviz.scans.files import File, decoding
from covidviz.scans.limits import check_slices
from covidviz.scans.scan import DicomSource, Entry, LazyScan, Scan, Series, unreadable

_STACKED = {"CT", "MR", "PT"}  # an X-ray series is separate views, and each gets its own answer


def list_frames(file: File) -> list[Frame]:
    """Each image in a file, from the header alone."""
    dataset = header.read_dataset(file, pixels=False)
    with decoding("DICOM file"):
        count = header.frame_count(dataset)
        whole: Callable[[], Dataset] = partial(header.read_dataset, file, pixels=True)
        if count > 1:
            whole = cache(whole)
        objection, accessory = header.objection(dataset), header.accessory(dataset)
        stacked = header.code(dataset, "Modality") in _STACKED or (count > 1 and objection)
        first = int(header.number(dataset, "InstanceNumber") or 0)
        frames = []
        for frame in range(count):
            name = f"{file.name} [frame {frame + 1}]" if count > 1 else file.name
            plane = plane_of(dataset, frame)
            source = DicomSource(file, frame, plane.turn)
            scan = LazyScan(name, partial(_load, name, whole, frame), source)
            belonging = (
                belonging_of(dataset, frame, file.name, plane, objection) if stacked else None
            )
            height = None if plane.height is None else round(plane.height, 2)
            frames.append(
                Frame(
                    scan, file.name, belonging, plane, height, first + frame, accessory, objection
                )
            )
        return frames


def _load(name: str, dataset: Callable[[], Dataset], frame: int) -> Scan:
    return read_frame(name, dataset(), frame)


def group_frames(frames: Sequence[Frame]) -> list[Entry]:
    """A series for each acquisition, and a scan for each image that stands alone."""
    entries: list[Entry] = []
    taken: Counter[str] = Counter()
    for stack in acquisitions(frames):
        if len(stack) == 1:
            entries.append(stack[0].scan)
            continue
        name = _shared_name(stack)
        taken[name] += 1
        name += f" [series {taken[name]}]" if taken[name] > 1 else ""
        try:
            entries.append(_series(name, stack))
        except CovidvizError as error:
            entries.append(unreadable(name, error))
    return entries


def _series(name: str, stack: list[Frame]) -> Series:
    check_slices(len(stack))
    slices = tuple(frame.scan for frame in stack)
    if stack[0].objection:
        return Series(name, slices)
    if is_mixed(stack):
        raise CovidvizError(
            "These slices are of several acquisitions, and their headers don't tell which is "
            "which. Put each in a folder of its own."
        )
    return Series(name, slices, *stack_geometry([frame.plane for frame in stack]))


def _shared_name(stack: list[Frame]) -> str:
    try:
        return commonpath([frame.file for frame in stack]) or "Series"
    except ValueError:  # absolute and relative paths together
        return "Series"
