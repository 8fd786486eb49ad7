"""The one loader. It goes by content, never by file name.

pydicom, nibabel and pynrrd are imported only when a file needs them, so training runs without.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath, PureWindowsPath
from typing import TYPE_CHECKING

from covidviz.errors import CovidvizError
from covidviz.progress import track
from covidviz.scans.files import File, files_under, without_clutter, zip_members
from covidviz.scans.limits import check_slices
from covidviz.scans.numbered import numbered_runs
from covidviz.scans.pictures import read_picture
from covidviz.scans.scan import Entry, LazyScan, Scan, Series, scans_of, unreadable
from covidviz.scans.tiff_stacks import open_tiff_stack

if TYPE_CHECKING:
    from covidviz.scans.dicom_acquisitions import Frame

_UNREADABLE = {
    "empty": "This file is empty.",
    "pdf": "This is a PDF. Export the scan itself, as DICOM, PNG or JPEG.",
    "zip": "This is a zip inside a zip. Unpack the outer one first.",
    "heic": "This is a HEIC or AVIF photo, which isn't supported. Export it as JPEG or PNG.",
    "jpeg xl": "This is a JPEG XL file, which isn't supported. Export it as PNG.",
    "analyze": "This is the header of an .hdr and .img pair, which isn't supported. Export NIfTI.",
    "unknown": "This is not an image. Bring DICOM, PNG, JPEG, TIFF, NIfTI, NRRD or MetaImage.",
}
# A name never decides how a file is read, only whether an unreadable one in a folder was meant
# as a scan, and so must be reported rather than passed over.
_SCAN_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".heic"),
    *(".dcm", ".dicom", ".ima", ".nii", ".nrrd", ".mha", ".jp2"),
}


@dataclass(frozen=True)
class Opened:
    """The scans and series among some files. No pixels are decoded yet."""

    entries: list[Entry]
    notes: list[str]  # what was passed over
    could_be_study: bool = False  # whether `as_study` would join some of its pictures


def open_paths(paths: Iterable[Path | str] | Path | str, as_study: bool = False) -> Opened:
    """Files and whole folders, as `open_files` reads them."""
    files: list[File] = []
    empty: list[Entry] = []
    for path in map(Path, [paths] if isinstance(paths, Path | str) else paths):
        if not path.is_dir():
            files.append(File.on_disk(path))
        elif inside := files_under(path):
            files += (File.on_disk(found, swept_up=True) for found in inside)
        else:
            empty.append(unreadable(str(path), CovidvizError("This folder is empty.")))
    opened = _open(files, as_study)
    return replace(opened, entries=opened.entries + empty)


def open_files(files: Sequence[File], as_study: bool = False) -> Opened:
    """Sort files into scans and series from their headers. A bad file costs only its own entry.

    With `as_study`, numbered pictures of one size in one folder become one series.
    """
    return _open(without_clutter(files), as_study)


def _open(files: Sequence[File], as_study: bool) -> Opened:
    sorter = _Sorter(files)
    for file in track(files, "Opening files"):
        sorter.add(file)
    return sorter.finish(as_study)


def load_scan(path: Path | str) -> Scan:
    """The single image in a file."""
    sorter = _Sorter([])
    sorter.add(File.on_disk(Path(path)))
    entry, *others = sorter.finish().entries
    scans = scans_of(entry)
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
    """Whether its content or its suffix is a scan's, even if it can't be read."""
    known = file.format() in ("picture", "dicom", "nifti", "nrrd", "metaimage", "heic")
    return known or PurePath(file.name).suffix.casefold() in _SCAN_SUFFIXES


class _Sorter:
    def __init__(self, files: Sequence[File]) -> None:
        self._brought = {PurePath(file.name): file for file in files}
        self._data_files: set[str] = set()  # the voxels of a header that is a file of its own
        self._pictures: list[File] = []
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
                if stack := open_tiff_stack(file):
                    self._entries.append(stack)
                else:
                    self._pictures.append(file)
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
            case "nrrd" | "metaimage" as kind:
                from covidviz.scans.raw_volumes import open_metaimage, open_nrrd

                reader = open_nrrd if kind == "nrrd" else open_metaimage
                self._entries.append(reader(file, partial(self._data_file, file)))
            case "zip" if not zipped:
                members = zip_members(file)
                self._brought |= {PurePath(member.name): member for member in members}
                for member in members:
                    self.add(member, zipped=True)
            case other:
                error = CovidvizError(_UNREADABLE[other])
                if other == "zip" or not file.swept_up or is_meant_as_scan(file):
                    raise error
                self._passed_over["not an image"].append(unreadable(file.name, error))

    def _data_file(self, header: File, named: str) -> File:
        """Only ever from the header's own folder, whatever path it gives."""
        name = PureWindowsPath(named).name
        found = self._brought.get(PurePath(header.name).parent / name)
        if not found and header.path and (header.path.parent / name).is_file():
            found = File.on_disk(header.path.parent / name)
        if not found:
            raise CovidvizError(
                "This is only a header. Bring it with its one data file, such as a .raw."
            )
        self._data_files.add(found.name)
        return found

    def finish(self, as_study: bool = False) -> Opened:
        runs = numbered_runs(self._pictures)
        studies = list(runs) if as_study else []
        joined = {file for study in studies for file in study}
        entries = [entry for entry in self._entries if entry.name not in self._data_files]
        entries += (_picture(file) for file in self._pictures if file not in joined)
        entries += (_study(files, alone=len(studies) == 1) for files in studies)
        passed_over = {
            what: kept
            for what, scans in self._passed_over.items()
            if (kept := [scan for scan in scans if scan.name not in self._data_files])
        }
        if self._frames:
            from covidviz.scans.dicom_series import group_frames

            entries += group_frames(self._frames)
        if not entries:  # with nothing else to show, each of them gets its own message
            return Opened([scan for scans in passed_over.values() for scan in scans], [])

        def place(entry: Entry) -> int:
            first = scans_of(entry)[0]
            return self._order.get(first.name, self._order.get(first.name.rpartition(" [")[0], 0))

        notes = [_note(what, scans) for what, scans in passed_over.items()]
        return Opened(sorted(entries, key=place), notes, could_be_study=any(runs))


def _picture(file: File) -> LazyScan:
    return LazyScan(file.name, partial(read_picture, file))


def _study(files: list[File], *, alone: bool) -> Entry:
    first, last = PurePath(files[0].name), PurePath(files[-1].name)
    name = str(first.parent) if alone and first.parent.name else f"{first} to {last.name}"
    try:
        check_slices(len(files))
    except CovidvizError as error:
        return unreadable(name, error)
    return Series(name, tuple(map(_picture, files)))


def _note(what: str, scans: list[LazyScan]) -> str:
    names = ", ".join(PurePath(scan.name).name for scan in scans[:3])
    more = f" and {len(scans) - 3} more" if len(scans) > 3 else ""
    return f"Passed over {names}{more}: {what}."
