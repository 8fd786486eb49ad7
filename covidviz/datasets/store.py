"""Datasets kept under COVIDVIZ_HOME, uploaded or drawn, and zips that are only passing through."""

import atexit
import hashlib
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath

from covidviz import settings, trash
from covidviz.errors import CovidvizError
from covidviz.progress import track
from covidviz.scans.files import File, decoding, is_clutter, zip_members
from covidviz.storage import new_folder, scratch_folder

MAX_ZIP_BYTES = 2 * 10**9
_MARKER = ".dataset.json"


def stored_folder() -> Path:
    """Where uploaded and drawn datasets are kept."""
    return settings.home() / "datasets"


def stored_datasets() -> list[Path]:
    """Their folders, by name."""
    return sorted(marker.parent for marker in stored_folder().glob(f"*/{_MARKER}"))


def mark_as_dataset(folder: Path) -> None:
    """Write the file that lists a folder among `stored_datasets`, with its version."""
    (folder / _MARKER).write_text(json.dumps({"format_version": 1}))


def store_zip(archive: File) -> Path:
    """Keep a zip's files as a dataset, and return its folder."""
    if archive.format() != "zip":
        raise CovidvizError(f"{archive.name} is not a zip. Bring a zip of the dataset's folder.")
    return store_files(PurePosixPath(archive.name).stem, _members(archive))


def unpack_zip(path: Path) -> Path:
    """A private folder of the zip's files, which no page offers and which ends with the process."""
    atexit.register((until_exit := ExitStack()).close)
    scratch = until_exit.enter_context(scratch_folder(Path(tempfile.gettempdir())))
    _copy(_members(File.on_disk(path)), folder := scratch / path.name, "Unpacking the zip")
    return folder


def _members(archive: File) -> list[File]:
    return [replace(x, name=x.name[len(archive.name) + 1 :]) for x in zip_members(archive)]


def _copy(files: Sequence[File], folder: Path, title: str) -> None:
    for file in track(files, title):
        target = (folder / file.name).resolve()
        if not target.is_relative_to(folder.resolve()):
            raise CovidvizError(f"'{file.name}' would be written outside the dataset.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as copy:
            copy.writelines(_chunks(file))


def _chunks(file: File) -> Iterator[bytes]:
    """Read apart from the writing, so that a full disk isn't blamed on the file."""
    with decoding("file"), file.open() as stream:
        while chunk := stream.read(2**20):
            yield chunk


def store_files(name: str, files: Sequence[File]) -> Path:
    """Copy files, named by their relative paths, to a folder. The same files give the same one."""
    files = [file for file in files if not is_clutter(file.name)]
    digest = hashlib.sha256()
    for file in track(files, "Checking the files"):
        with decoding("file"), file.open() as stream:
            digest.update(file.name.encode() + hashlib.file_digest(stream, "sha256").digest())  # type: ignore[call-overload]
    plain = re.sub(r"[^\w-]+", "-", name)[:60]
    folder = stored_folder() / f"{plain}-{digest.hexdigest()[:8]}"
    if not folder.exists():
        with new_folder(folder) as draft:
            _copy(files, draft, "Storing the dataset")
            mark_as_dataset(draft)
    return folder


def delete_dataset(folder: Path) -> None:
    """For some days, `trash.restore` can bring it back."""
    if folder not in stored_datasets():
        raise CovidvizError("Only uploaded and generated datasets can be deleted.")
    trash.discard(folder)
