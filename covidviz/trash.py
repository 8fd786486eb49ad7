"""Deleting that can be undone. A folder waits in `.deleted/<time>/`, beside where it was."""

import shutil
import time
from pathlib import Path

from covidviz.errors import CovidvizError
from covidviz.storage import move, patiently

KEPT_DAYS = 7
_TRASH = ".deleted"


def discard(folder: Path) -> None:
    """Doing it twice is harmless."""
    if folder.is_dir():
        slot = folder.parent / _TRASH / str(time.time_ns())
        slot.mkdir(parents=True, exist_ok=True)
        move(folder, slot / folder.name)


def discarded(parent: Path) -> list[Path]:
    """What was deleted from `parent` and can be restored, the latest first."""
    return sorted((parent / _TRASH).glob("[0-9]*/*"), reverse=True)


def restore(deleted: Path) -> Path:
    """Put one of `discarded` back where it was, unless its name is taken."""
    target = deleted.parents[2] / deleted.name
    if target.exists():
        raise CovidvizError(f"'{target.name}' is already there.")
    return move(deleted, target)


def purge(deleted: Path) -> None:
    """Delete it for good."""
    if deleted.parents[1].name == _TRASH and deleted.exists():
        patiently(lambda: shutil.rmtree(deleted.parent))


def purge_expired(parent: Path) -> None:
    """Delete for good what has waited for more than `KEPT_DAYS`."""
    for slot in (parent / _TRASH).glob("[0-9]*"):
        if slot.name.isdigit() and time.time() - int(slot.name) / 1e9 > KEPT_DAYS * 86_400:
            shutil.rmtree(slot, ignore_errors=True)
