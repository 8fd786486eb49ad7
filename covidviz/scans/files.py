"""Named bytes from a disk, an upload or a zip, and what their content shows them to be."""

import io
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Literal

from covidviz.errors import CovidvizError
from covidviz.scans.limits import MAX_FILES, check_files, check_unpacked

Format = Literal[
    "picture",
    "dicom",
    "nifti",
    "nrrd",
    "metaimage",
    "zip",
    "pdf",
    "heic",
    "jpeg xl",
    "analyze",
    "empty",
    "unknown",
]

_UTF8_FLAG = 0x800
_ZIP_METHODS = {0, 8, 12, 14, 93}  # stored, Deflate, bzip2, LZMA and Zstandard
_DEFLATE64 = 9  # what Windows packs large zips with

# Offset and bytes. DICOM comes first, as its preamble may itself be a TIFF header.
_SIGNATURES: list[tuple[Format, int, tuple[bytes, ...]]] = [
    ("dicom", 128, (b"DICM",)),
    ("picture", 0, (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"BM")),
    ("picture", 0, (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")),
    ("picture", 8, (b"WEBP",)),
    ("picture", 0, (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51")),  # JPEG 2000
    ("heic", 4, (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1", b"ftypavi")),
    ("jpeg xl", 0, (b"\0\0\0\x0cJXL ", b"\xff\x0a")),
    ("nrrd", 0, (b"NRRD000",)),
    ("metaimage", 0, (b"ObjectType", b"NDims", b"Comment =")),
    ("zip", 0, (b"PK\x03\x04", b"PK\x05\x06")),
    ("pdf", 0, (b"%PDF",)),
    ("nifti", 344, (b"n+1\0",)),
    ("nifti", 4, (b"n+2\0",)),
    ("analyze", 0, (b"\x5c\x01\0\0", b"\0\0\x01\x5c")),
    ("nifti", 0, (b"\x1f\x8b",)),  # gzip
    ("dicom", 0, (b"\x02\0\0\0", b"\x02\0\x01\0", b"\x02\0\x02\0", b"\x08\0")),
]


@dataclass(frozen=True, eq=False)
class File:
    """A name, and a way to read its bytes as often as needed."""

    name: str
    open: Callable[[], IO[bytes]]
    swept_up: bool = False  # came inside a folder or zip, rather than being chosen itself
    path: Path | None = None  # only for a file on disk

    @classmethod
    def on_disk(cls, path: Path, *, swept_up: bool = False) -> "File":
        """It is named by its path."""
        return cls(str(path), lambda: path.open("rb"), swept_up, path)

    @classmethod
    def in_memory(cls, name: str, content: bytes, *, swept_up: bool = False) -> "File":
        """An upload, or any other bytes."""
        return cls(name, partial(io.BytesIO, content), swept_up)

    def format(self) -> Format:
        """What its first bytes show it to be."""
        with decoding("file"), self.open() as stream:
            head = stream.read(352)
        for name, offset, signatures in _SIGNATURES:
            if head.startswith(signatures, offset):
                return name
        return "unknown" if head else "empty"


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Turn whatever a decoder raises into a plain message.

    Decoders raise all kinds of errors on damaged data, and their text may quote a patient's name.
    """
    try:
        yield
    except CovidvizError:
        raise
    except FileNotFoundError:
        raise CovidvizError("There is no such file.") from None
    except PermissionError:
        raise CovidvizError("There is no permission to read this file.") from None
    except Exception:
        raise CovidvizError(f"This {what} is damaged or incomplete. Export it again.") from None


def is_clutter(name: str) -> bool:
    """What operating systems and notebooks leave in folders."""
    return any(
        part.startswith(".") or part.casefold() in ("__macosx", "thumbs.db", "desktop.ini")
        for part in PurePosixPath(name).parts
        if part != ".."
    )


def files_under(root: Path) -> list[Path]:
    """Every file but clutter. Links to folders are followed, unless they lead back up."""
    files: list[Path] = []
    waiting: list[tuple[Path, tuple[Path, ...]]] = (
        [(root, (root.resolve(),))] if root.is_dir() else []
    )
    seen = 0
    while waiting:
        folder, trail = waiting.pop()
        with suppress(PermissionError):  # such as a drive's own system folders
            for path in folder.iterdir():
                if is_clutter(path.name):
                    continue
                if path.is_file():
                    files.append(path)
                elif path.is_dir():
                    target = path.resolve()
                    if not any(passed.is_relative_to(target) for passed in trail):
                        waiting.append((path, (*trail, target)))
        seen += 1
        if seen > MAX_FILES:  # links that branch and rejoin can multiply without a loop
            raise CovidvizError(f"This holds more than the limit of {MAX_FILES:,} folders.")
    return sorted(files)


def without_clutter(files: Sequence[File]) -> list[File]:
    """Loose files as a browser sends a folder. If all look like clutter, they were meant."""

    def chosen_part(file: File) -> str:  # the user's own folders on disk may well be hidden ones
        path = PurePath(file.name)
        return path.name if path.is_absolute() else path.as_posix()

    return [file for file in files if not is_clutter(chosen_part(file))] or list(files)


def zip_members(file: File) -> list[File]:
    """The files of a zip. They are read in place, so nothing is ever written to disk."""
    with decoding("zip"):
        archive = zipfile.ZipFile(file.open())
    members = [member for member in archive.infolist() if not member.is_dir()]
    check_files(len(members))
    check_unpacked(sum(member.file_size for member in members))
    if any(member.flag_bits & 1 for member in members):
        raise CovidvizError("This zip is protected by a password. Unpack it first.")
    if methods := {member.compress_type for member in members} - _ZIP_METHODS:
        method = "Deflate64" if _DEFLATE64 in methods else "an unusual method"
        raise CovidvizError(
            f"This zip is packed with {method}, which isn't supported. Unpack it first."
        )
    named = {_member_name(member): member for member in members}
    files = [
        File(f"{file.name}/{name}", partial(archive.open, named[name]), swept_up=True)
        for name in sorted(named)
        if not is_clutter(name)
    ]
    if not files:
        raise CovidvizError("This zip holds no files.")
    return files


def _member_name(member: zipfile.ZipInfo) -> str:
    """A Mac writes UTF-8 without the flag that says so, and each accent apart from its letter."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # then it is the format's own code page, as zipfile read it
            name = name.encode("cp437").decode("utf-8")
    return unicodedata.normalize("NFC", name).replace("\\", "/")
