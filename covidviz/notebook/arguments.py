"""Arguments as people write them in a notebook."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import Checkpoint
from covidviz.scans.scan import MODALITY_NAMES

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]
Models = str | Checkpoint | Iterable[str | Checkpoint]


def as_list(given: Any) -> list[Any]:
    """One thing, several or none. A string is one thing."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [*given]
    return [] if given is None else [given]


def as_paths(given: Paths | None) -> list[Path]:
    """One path or several, with "~" expanded."""
    return [Path(path).expanduser() for path in as_list(given)]


def as_names(given: Models | None) -> list[str]:
    """Of one model or several, each given by name or as `train` returned it."""
    return [x.name if isinstance(x, Checkpoint) else str(x) for x in as_list(given)]


def check_modality(modality: str | None) -> None:
    """Refuse anything but "cxr", "ct" and None."""
    if modality not in (None, *MODALITY_NAMES):
        raise CovidvizError(f"There is no modality '{modality}'. Choose 'cxr' or 'ct'.")
