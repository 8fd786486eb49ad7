"""From a volume in any format to a series in the standard axial view."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from nibabel import orientations
from numpy.typing import NDArray

from covidviz.errors import CovidvizError
from covidviz.scans.anatomy import turn_by_anatomy
from covidviz.scans.files import decoding
from covidviz.scans.hounsfield import (
    NO_SCALE,
    RECOVERED,
    is_windowed,
    stored_offset,
    without_offset,
)
from covidviz.scans.limits import check_pixels, check_slices, check_unpacked
from covidviz.scans.scan import LPS_TO_RAS, Geometry, Grid, LazyScan, Scan, Series, true_spacing
from covidviz.scans.turns import Turn
from covidviz.scans.windows import AIR, apply_window, stretch

# Slices run towards the feet, rows towards the back and columns towards the patient's left.
_STANDARD = orientations.axcodes2ornt(("I", "P", "L"))
_GUESSED = (
    "The file doesn't say how the patient lay, so that was judged from the lungs. Check right "
    "and left."
)


@dataclass(frozen=True, eq=False)
class StoredVolume:
    """What a header says, and a way to the voxels. The first axis is the one that runs fastest."""

    kind: str  # for messages, such as "NIfTI file"
    shape: tuple[int, ...]
    voxel_bytes: int
    planes: Callable[[Sequence[int]], Iterator[NDArray[Any]]]  # along the last axis, ascending
    affine: NDArray[Any] | None = None  # from a voxel to millimetres right, forward and up
    upright: bool = False  # its planes are pictures, the right way up


@dataclass(frozen=True, eq=False)
class _Voxels:
    values: NDArray[Any]  # Hounsfield values in 16 bits, or grey levels in 8
    turn: Turn
    notes: tuple[str, ...]


class _LazyVoxels:
    """It reads the file once, and then lets go of it, as an upload may be as large again."""

    def __init__(
        self, stored: StoredVolume, shape: tuple[int, ...], turn: Turn, *, is_placed: bool
    ) -> None:
        self._state: StoredVolume | _Voxels | str = stored  # the last is why it can't be read
        self._shape, self._turn, self._is_placed = shape, turn, is_placed

    def get(self) -> _Voxels:
        if isinstance(self._state, StoredVolume):
            self._state = self._attempt(self._state)
        if isinstance(self._state, str):
            raise CovidvizError(self._state)
        return self._state

    def _attempt(self, stored: StoredVolume) -> _Voxels | str:
        try:
            with decoding(stored.kind):
                values, notes = _read(stored, self._shape)
        except CovidvizError as error:
            return str(error)
        if self._is_placed:
            return _Voxels(values, self._turn, notes)
        found = turn_by_anatomy(values, self._turn, in_plane=not stored.upright)
        return _Voxels(values, found, notes if stored.upright else (*notes, _GUESSED))


def open_volume(name: str, stored: StoredVolume) -> Series:
    """Only the header is looked at until a slice is loaded."""
    if math.prod(stored.shape[3:]) > 1:
        raise CovidvizError(f"This {stored.kind} holds several volumes. Export a single one.")
    shape = (*stored.shape, 1, 1)[:3]
    if min(shape) < 1:
        raise CovidvizError(f"This {stored.kind} has no pixels.")
    affine = stored.affine if _is_stated(stored.affine) else None
    turn = _assumed_turn(stored, shape) if affine is None else _turn_by_affine(affine)
    count, height, width = (shape[axis] for axis in turn.axes)
    check_pixels(width, height)
    check_slices(count)
    check_unpacked(math.prod(shape) * max(2, stored.voxel_bytes))
    geometry = None if affine is None else _geometry(affine, turn, count)

    voxels = _LazyVoxels(stored, shape, turn, is_placed=affine is not None or count == 1).get

    def load(title: str, number: int) -> Scan:
        found, spacing = voxels(), geometry.spacing if geometry else None
        values = np.array(found.turn.apply(found.values)[number], order="C")
        if values.dtype == np.uint8:
            return Scan(title, values, notes=found.notes, spacing=spacing)
        return Scan(title, apply_window(values), values, "ct", notes=found.notes, spacing=spacing)

    titles = (f"{name} [slice {number + 1}]" for number in range(count))
    slices = tuple(LazyScan(x, partial(load, x, number)) for number, x in enumerate(titles))
    grid = Grid(np.eye(4) if stored.affine is None else stored.affine, lambda: voxels().turn)
    return Series(name, slices, geometry, grid)


def _is_stated(affine: NDArray[Any] | None) -> bool:
    """Not the identity, however mirrored, which programs write when they are given none."""
    if affine is None or not np.isfinite(affine).all() or not np.linalg.det(affine):
        return False
    return not np.allclose(np.abs(affine), np.eye(4))


def _turn_by_affine(affine: NDArray[Any]) -> Turn:
    moves = orientations.ornt_transform(orientations.io_orientation(affine), _STANDARD)
    flipped = sorted(int(shown) for shown, direction in moves if direction < 0)
    return Turn(tuple(moves[:, 0].argsort().tolist()), tuple(flipped))


def _assumed_turn(stored: StoredVolume, shape: tuple[int, ...]) -> Turn:
    """Slices are square, or else fewer than their rows and columns."""
    odd = [axis for axis in range(3) if shape.count(shape[axis]) == 1]
    along = 2 if stored.upright or not odd else min(odd, key=lambda axis: shape[axis])
    if along == 2 and stored.affine is not None and np.array_equal(stored.affine, LPS_TO_RAS):
        return _turn_by_affine(stored.affine)  # ITK's identity, whose slices run from the feet
    return Turn(((0, 1, 2), (1, 2, 0), (2, 1, 0))[along])


def _geometry(affine: NDArray[Any], turn: Turn, count: int) -> Geometry | None:
    step, down, across = (affine[:3, axis] for axis in turn.axes)
    spacing = true_spacing(np.linalg.norm([down, across], axis=1))
    if spacing is None:
        return None
    normal = np.cross(down, across)
    apart = float(abs(step @ normal) / np.linalg.norm(normal))  # less than the step, if tilted
    return Geometry(spacing, tuple(number * apart for number in range(count)))


def _read(stored: StoredVolume, shape: tuple[int, ...]) -> tuple[NDArray[Any], tuple[str, ...]]:
    """Read by the plane, never whole in floats."""
    sample = np.array([*stored.planes(sorted({shape[2] * tenth // 10 for tenth in (3, 4, 5)}))])
    sample = sample[np.isfinite(sample)]
    offset = stored_offset(sample)
    if offset is None and shape[2] > 1 and not is_windowed(sample):
        raise CovidvizError(NO_SCALE)
    low, high = float(sample.min()), float(sample.max())
    for white in (255, 1):
        if low >= 0 and white / 3 < high <= white:
            low, high = 0, white

    volume = np.empty(shape, np.uint8 if offset is None else np.int16, order="F")
    for number, plane in enumerate(stored.planes(range(shape[2]))):
        if offset is None:
            volume[:, :, number] = stretch(np.nan_to_num(plane, nan=low), low, high)
        else:
            volume[:, :, number] = without_offset(np.nan_to_num(plane, nan=AIR + offset), offset)
    return volume, (RECOVERED,) if offset else ()
