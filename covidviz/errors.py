"""Errors that users are meant to read."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from covidviz import settings

# CUDA and MPS, cuBLAS and cuDNN, a tensor too large for MPS, and the CPU on Unix and on Windows.
_OUT_OF_MEMORY = (
    *("out of memory", "alloc_failed", "allocation_failed", "invalid buffer size"),
    *("can't allocate memory", "not enough memory"),
)
OF_THE_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES)


class CovidvizError(Exception):
    """A problem with the user's input. The message names the cause and is shown as it is."""


def is_out_of_memory(error: BaseException) -> bool:
    """torch has an exception for it, but most of its backends raise a plain RuntimeError."""
    said = str(error).casefold() if isinstance(error, RuntimeError) else ""
    return isinstance(error, MemoryError) or any(words in said for words in _OUT_OF_MEMORY)


def is_expected(error: BaseException) -> bool:
    """Whether the cause lies with the input or the computer, so that a traceback helps nobody."""
    return isinstance(error, CovidvizError | OSError) or is_out_of_memory(error)


def explain(error: Exception) -> str:
    """The cause of an error, in words for the user."""
    if isinstance(error, CovidvizError):
        return str(error)
    if isinstance(error, OSError):
        return _explain_file_error(error)
    if is_out_of_memory(error):
        return "The device ran out of memory. Close other programs, or train on the CPU."
    return f"covidviz met an error of its own ({type(error).__name__})."


def _explain_file_error(error: OSError) -> str:
    cause = f"could not be read or written: {error.strerror or error}."
    if not isinstance(error.filename, str | os.PathLike):
        return f"A file {cause}"
    path = Path(error.filename).absolute()
    folder = next((x for x in path.parents if os.path.isdir(x)), path.parent)  # noqa: PTH112
    is_ours = error.errno in OF_THE_DISK and path.is_relative_to(settings.home().absolute())
    advice = " Put that right, or set COVIDVIZ_HOME to another folder." if is_ours else ""
    return f"A file in {folder} {cause}{advice}"


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A write that finds the disk full raises an error without a path. This gives it one."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = str(path)
        raise
