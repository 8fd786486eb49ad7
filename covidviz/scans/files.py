"""Named bytes from a disk, an upload or a zip, and what their content shows them to be."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from covidviz.errors import CovidvizError
from covidviz.scans.limits import check_files, check_unpacked

Format = Literal["picture", "dicom", "nifti", "zip", "pdf", "empty", "unknown"]

# Offset and bytes. DICOM comes first, as its preamble may itself be a TIFF header.
_SIGNATURES: list[tuple[Format, int, tuple[bytes, ...]]] = [
    ("dicom", 128, (b"DICM",)),
    ("picture", 0, (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"BM")),
    ("picture", 0, (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")),
    ("picture", 8, (b"WEBP",)),
    ("zip", 0, (b"PK\x03\x04", b"PK\x05\x06")),
    ("pdf", 0, (b"%PDF",)),
    ("nifti", 344, (b"n+1\0",)),
    ("nifti", 4, (b"n+2\0",)),
    ("nifti", 0, (b"\x1f\x8b",)),  # gzip
    ("dicom", 0, (b"\x02\0\0\0", b"\x02\0\x01\0", b"\x02\0\x02\0", b"\x08\0")),
]


@dataclass(frozen=True, eq=False)
class File:
    name: str
    open: Callable[[], IO[bytes]]
    swept_up: bool = False  # came inside a folder or zip, rather than being chosen itself

    @classmethod
    def on_disk(cls, path: Path, *, swept_up: bool = False) -> "File":
        return cls(str(path), lambda: path.open("rb"), swept_up)

    @classmethod
    def in_memory(cls, name: str, content: bytes, *, swept_up: bool = False) -> "File":
        return cls(name, partial(io.BytesIO, content), swept_up)

    def format(self) -> Format:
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
    found = (path for path in root.rglob("*") if not is_clutter(path.relative_to(root).as_posix()))
    return sorted(path for path in found if path.is_file())


def zip_members(file: File) -> list[File]:
    """The files of a zip. They are read in place, so nothing is ever written to disk."""
    with decoding("zip"):
        archive = zipfile.ZipFile(file.open())
    members = [member for member in archive.infolist() if not member.is_dir()]
    check_files(len(members))
    check_unpacked(sum(member.file_size for member in members))
    if any(member.flag_bits & 1 for member in members):
        raise CovidvizError("This zip is protected by a password. Unpack it first.")
    named = {member.filename.replace("\\", "/"): member for member in members}
    files = [
        File(f"{file.name}/{name}", partial(archive.open, named[name]), swept_up=True)
        for name in sorted(named)
        if not is_clutter(name)
    ]
    if not files:
        raise CovidvizError("This zip holds no files.")
    return files
