"""The one loader. It goes by content, never by file name.

pydicom and nibabel are imported only when a file needs them, so training runs without them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from covidviz.errors import CovidvizError
from covidviz.progress import track
from covidviz.scans.files import File, files_under, without_clutter, zip_members
from covidviz.scans.pictures import read_picture
from covidviz.scans.scan import Entry, LazyScan, Scan, Series, unreadable

if TYPE_CHECKING:
    from covidviz.scans.dicom_series import Frame

_UNREADABLE = {
    "empty": "This file is empty.",
    "pdf": "This is a PDF. Export the scan itself, as DICOM, PNG or JPEG.",
    "zip": "This is a zip inside a zip. Unpack the outer one first.",
    "unknown": "This is not an image. Bring PNG, JPEG, TIFF, BMP, WebP, DICOM or NIfTI.",
}
# A name never decides how a file is read, only whether an unreadable one in a folder was meant
# as a scan, and so must be reported rather than passed over.
_SCAN_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".heic"),
    *(".dcm", ".dicom", ".ima", ".nii"),
}


@dataclass(frozen=True)
class Opened:
    entries: list[Entry]
    notes: list[str]  # what was passed over


def open_paths(paths: Iterable[Path]) -> Opened:
    files: list[File] = []
    empty: list[Entry] = []
    for path in paths:
        if not path.is_dir():
            files.append(File.on_disk(path))
        elif inside := files_under(path):
            files += (File.on_disk(found, swept_up=True) for found in inside)
        else:
            empty.append(unreadable(str(path), CovidvizError("This folder is empty.")))
    opened = _open(files)
    return Opened(opened.entries + empty, opened.notes)


def open_files(files: Sequence[File]) -> Opened:
    """Sort files into scans and series from their headers. A bad file costs only its own entry."""
    return _open(without_clutter(files))


def _open(files: Sequence[File]) -> Opened:
    sorter = _Sorter()
    for file in track(files, "Opening files"):
        sorter.add(file)
    return sorter.finish()


def load_scan(path: Path) -> Scan:
    """The single image in a file."""
    sorter = _Sorter()
    sorter.add(File.on_disk(path))
    entry, *others = sorter.finish().entries
    scans = entry.slices if isinstance(entry, Series) else (entry,)
    if others or len(scans) > 1:
        raise CovidvizError("This file holds several images, and one is needed here.")
    return scans[0].load()


def patient_key(path: Path) -> str | None:
    """A hash of a DICOM file's patient id. None for other or unreadable files, or an empty id."""
    file = File.on_disk(path)
    try:
        if file.format() != "dicom":
            return None
        from covidviz.scans import dicom_header

        return dicom_header.patient_key(dicom_header.read_dataset(file, pixels=False))
    except CovidvizError:
        return None


def is_meant_as_scan(file: File) -> bool:
    known = file.format() in ("picture", "dicom", "nifti")
    return known or PurePath(file.name).suffix.casefold() in _SCAN_SUFFIXES


class _Sorter:
    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._frames: list[Frame] = []
        self._passed_over: dict[str, list[LazyScan]] = defaultdict(list)
        self._order: dict[str, int] = {}

    def add(self, file: File, *, zipped: bool = False) -> None:
        self._order.setdefault(file.name, len(self._order))
        try:
            self._sort(file, zipped)
        except CovidvizError as error:
            self._entries.append(unreadable(file.name, error))

    def _sort(self, file: File, zipped: bool) -> None:
        match file.format():
            case "picture":
                self._entries.append(LazyScan(file.name, partial(read_picture, file)))
            case "dicom":
                from covidviz.scans.dicom_series import list_frames

                for frame in list_frames(file):
                    if frame.accessory:
                        self._passed_over[frame.accessory].append(frame.scan)
                    else:
                        self._frames.append(frame)
            case "nifti":
                from covidviz.scans.nifti import open_nifti

                self._entries.append(open_nifti(file))
            case "zip" if not zipped:
                for member in zip_members(file):
                    self.add(member, zipped=True)
            case other:
                error = CovidvizError(_UNREADABLE[other])
                if other == "zip" or not file.swept_up or is_meant_as_scan(file):
                    raise error
                self._passed_over["not an image"].append(unreadable(file.name, error))

    def finish(self) -> Opened:
        entries = self._entries
        if self._frames:
            from covidviz.scans.dicom_series import group_frames

            entries += group_frames(self._frames)
        if not entries:  # with nothing else to show, each of them gets its own message
            return Opened([scan for scans in self._passed_over.values() for scan in scans], [])

        def place(entry: Entry) -> int:
            first = entry.slices[0] if isinstance(entry, Series) else entry
            return self._order.get(first.name, self._order.get(first.name.rpartition(" [")[0], 0))

        notes = [_note(what, scans) for what, scans in self._passed_over.items()]
        return Opened(sorted(entries, key=place), notes)


def _note(what: str, scans: list[LazyScan]) -> str:
    names = ", ".join(PurePath(scan.name).name for scan in scans[:3])
    more = f" and {len(scans) - 3} more" if len(scans) > 3 else ""
    return f"Passed over {names}{more}: {what}."
