"""Writing so that a crash or a full disk never leaves half a file or half a folder."""

import io
import tempfile
import uuid
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from covidviz import __version__, settings


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder to fill, which takes the name `folder` when all went well."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch) / folder.name
        draft.mkdir()
        yield draft
        draft.rename(folder)


def cached_arrays(
    topic: str, name: str, compute: Callable[[], Sequence[np.ndarray]]
) -> Sequence[np.ndarray]:
    """What `compute` gives, kept under COVIDVIZ_HOME. The cache can be deleted at any time."""
    path = settings.home() / "cache" / __version__ / topic / name
    # Missing, emptied or cut short: each is put right by computing it again.
    with suppress(OSError, EOFError, ValueError, BadZipFile, zlib.error), np.load(path) as stored:
        return list(stored.values())
    arrays, content = compute(), io.BytesIO()
    np.savez_compressed(content, *arrays)
    write_atomically(path, content.getvalue())
    return arrays
