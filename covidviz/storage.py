"""Writing so that a crash or a full disk never leaves half a file or half a folder."""

import io
import os
import shutil
import time
import uuid
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock

from covidviz import __version__, settings
from covidviz.errors import naming

_PATIENCE_SECONDS = 5
_DRAFT_SECONDS = 3600  # a file's draft that is older has lost its writer
_FILE_DRAFTS = ".*." + "[0-9a-f]" * 32
_SCRATCH = ".covidviz-draft-"


def patiently[Result](action: Callable[[], Result]) -> Result:
    """Windows refuses to move what a reader has open, and to open what is being replaced."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()


def move(folder: Path, target: Path) -> Path:
    """Rename a folder, waiting a little for Windows to allow it."""
    return patiently(lambda: folder.rename(target))


def flush_to_disk(path: Path) -> None:
    """Until then, a power cut can leave the file empty under its final name."""
    with naming(path), path.open("rb+") as file:
        os.fsync(file.fileno())


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """What is soon written again, or can be computed again, need not be `durable`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with naming(path):
            draft.write_bytes(content)
        if durable:
            flush_to_disk(draft)
        patiently(lambda: draft.replace(path))
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private, hidden folder. If its process is killed, the next one made there removes it."""
    parent.mkdir(parents=True, exist_ok=True)
    _remove_scratch_folders(parent)
    scratch = parent / f"{_SCRATCH}{uuid.uuid4().hex[:8]}"
    try:
        with naming(scratch), FileLock(f"{scratch}.lock"):
            scratch.mkdir(0o700)
            yield scratch
    finally:
        _remove_scratch(scratch)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder to fill, which takes the name `folder` when all went well."""
    with scratch_folder(folder.parent) as scratch:
        draft = scratch / folder.name
        draft.mkdir()
        yield draft
        move(draft, folder)


def remove_drafts(folder: Path, *, is_sole_writer: bool = False) -> None:
    """Remove what killed processes were writing in `folder`."""
    _remove_scratch_folders(folder)
    for draft in folder.glob(_FILE_DRAFTS):
        with suppress(OSError):
            if is_sole_writer or time.time() - draft.stat().st_mtime > _DRAFT_SECONDS:
                draft.unlink()


def _remove_scratch_folders(parent: Path) -> None:
    for scratch in parent.glob(f"{_SCRATCH}????????"):
        with suppress(OSError):  # a Timeout is one: the folder's process lives
            with FileLock(f"{scratch}.lock", timeout=0):
                pass
            _remove_scratch(scratch)


def _remove_scratch(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):
        Path(f"{scratch}.lock").unlink()


def cache_folder() -> Path:
    """This release's part of the cache."""
    return settings.home() / "cache" / __version__


def cached_arrays(
    topic: str, name: str, compute: Callable[[], Sequence[np.ndarray]]
) -> Sequence[np.ndarray]:
    """What `compute` gives, kept under COVIDVIZ_HOME. The cache can be deleted at any time."""
    path = cache_folder() / topic / name
    # Missing, emptied or cut short: each is put right by computing it again.
    with suppress(OSError, EOFError, ValueError, BadZipFile, zlib.error), np.load(path) as stored:
        return list(stored.values())
    arrays, content = compute(), io.BytesIO()
    np.savez_compressed(content, *arrays)
    write_atomically(path, content.getvalue(), durable=False)
    return arrays
