"""What every reader returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from covidviz.errors import CovidvizError

Grey = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]
Modality = Literal["cxr", "ct"]

MODALITY_NAMES: dict[Modality, str] = {"cxr": "chest X-ray", "ct": "chest CT"}


@dataclass(frozen=True, eq=False)
class Scan:
    """One 2-D image. It holds nothing from a header that could identify a patient."""

    name: str
    pixels: Grey  # as the models get it: CT in the lung window
    hounsfield: NDArray[np.int16] | None = None
    modality: Modality | None = None  # only where the file states it
    objection: str | None = None  # what the header shows this to be, when that is no chest scan
    synthetic: bool = False
    notes: tuple[str, ...] = ()
    spacing: tuple[float, float] | None = None  # millimetres between rows, and between columns


@dataclass(frozen=True, eq=False)
class Geometry:
    """Where the slices of a series lie, as they are shown: head first, spine at the bottom."""

    spacing: tuple[float, float]  # millimetres between rows, and between columns
    positions: tuple[float, ...]  # of each slice, in millimetres from the first towards the feet


@dataclass(frozen=True, eq=False)
class LazyScan:
    """An image decoded on demand, so that a large study needs little memory."""

    name: str
    load: Callable[[], Scan]


@dataclass(frozen=True, eq=False)
class Series:
    """The axial slices of one acquisition, from the head down."""

    name: str
    slices: tuple[LazyScan, ...]
    geometry: Geometry | None = None  # only where the files give a true one


Entry = LazyScan | Series  # what gets one answer


def middle_scan(entry: Entry) -> LazyScan:
    return entry.slices[len(entry.slices) // 2] if isinstance(entry, Series) else entry


def unreadable(name: str, error: CovidvizError) -> LazyScan:
    """A file known to be bad. It keeps its place among the others, and fails when it is read."""

    def fail() -> Scan:
        raise error

    return LazyScan(name, fail)
