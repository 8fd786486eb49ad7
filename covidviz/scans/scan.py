"""What every reader returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from covidviz.errors import CovidvizError
from covidviz.scans.files import File
from covidviz.scans.turns import Turn

Grey = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]
Modality = Literal["cxr", "ct"]

MODALITY_NAMES: dict[Modality, str] = {"cxr": "chest X-ray", "ct": "chest CT"}
FEWEST_SLICES = 4  # fewer pictures are taken for views of their own
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])  # from DICOM's axes of the body to NIfTI's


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
    false_colour: bool = False  # its grey levels came from a colour map or a colour photograph


@dataclass(frozen=True, eq=False)
class Geometry:
    """Where the slices of a series lie, as they are shown: head first, spine at the bottom."""

    spacing: tuple[float, float]  # millimetres between rows, and between columns
    positions: tuple[float, ...]  # of each slice, in millimetres from the first towards the feet


@dataclass(frozen=True, eq=False)
class Grid:
    """A series' own voxels. `Nifti1Image(grid.as_stored(labels), grid.affine)` lies over them."""

    affine: NDArray[Any]  # from a stored voxel to millimetres right, forward and up
    turn: Callable[[], Turn]  # called late, as it may have to be judged from the voxels
    even: bool = True  # if not, the affine has the slices' mean step and only the ends lie true

    def as_stored(self, shown: NDArray[Any]) -> NDArray[Any]:
        """From (slice, row, column) as they are shown to the file's order and directions."""
        return self.turn().undo(shown)


@dataclass(frozen=True, eq=False)
class DicomSource:
    """Where an image came from. `turn.undo(mask)` lies over the frame's stored pixels."""

    file: File
    frame: int  # from 0
    turn: Turn


@dataclass(frozen=True, eq=False)
class LazyScan:
    """An image decoded on demand, so that a large study needs little memory."""

    name: str
    load: Callable[[], Scan]
    source: DicomSource | None = None


@dataclass(frozen=True, eq=False)
class Series:
    """The axial slices of one acquisition, from the head down."""

    name: str
    slices: tuple[LazyScan, ...]
    geometry: Geometry | None = None  # only where the files give a true one
    grid: Grid | None = None  # of every volume file, and of DICOM with a geometry


Entry = LazyScan | Series  # what gets one answer


def true_spacing(stated: NDArray[Any] | None) -> tuple[float, float] | None:
    """Millimetres between rows and between columns, unless no scan of a body could have them."""
    if stated is None or not all(0.01 < step < 20 for step in stated):
        return None
    return float(stated[0]), float(stated[1])


def scans_of(entry: Entry) -> tuple[LazyScan, ...]:
    """A single scan counts as a stack of one."""
    return entry.slices if isinstance(entry, Series) else (entry,)


def middle_scan(entry: Entry) -> LazyScan:
    """The scan itself, or a series' middle slice."""
    return scans_of(entry)[len(scans_of(entry)) // 2]


def unreadable(name: str, error: CovidvizError) -> LazyScan:
    """A file known to be bad. It keeps its place among the others, and fails when it is read."""

    def fail() -> Scan:
        raise error

    return LazyScan(name, fail)
