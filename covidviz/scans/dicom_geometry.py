"""Where DICOM images lie in the body. Positions count, never the stated slice thickness."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from covidviz.scans import dicom_header as header
from covidviz.scans.scan import LPS_TO_RAS, Geometry, Grid, true_spacing
from covidviz.scans.turns import NO_TURN, Turn

_AXIAL = np.eye(3)[:2]
_EVEN_WITHIN = 0.1  # of a step


@dataclass(frozen=True, eq=False)
class Plane:
    """One image's place, in millimetres towards the patient's left, back and head."""

    corner: np.ndarray | None  # the first stored pixel
    directions: np.ndarray  # along a stored row, and down a column
    spacing: tuple[float, float] | None  # between stored rows, and between columns
    turn: Turn

    @property
    def height(self) -> float | None:
        """Measured square to the image, so that a tilted gantry gives the true distances."""
        if self.corner is None:
            return None
        normal = np.cross(*self.directions)
        return float(self.corner @ normal / np.linalg.norm(normal)) * (-1 if normal[2] < 0 else 1)

    @property
    def shown_spacing(self) -> tuple[float, float] | None:
        """The `spacing` once the image is turned to the standard view."""
        return self.spacing and (self.spacing[self.turn.axes[0]], self.spacing[self.turn.axes[1]])


def plane_of(dataset: Dataset, frame: int) -> Plane:
    """Where a frame lies. Without an orientation, it is taken to be axial."""
    placed = header.frame_attributes(dataset, frame, "PlanePositionSequence")
    measures = header.frame_attributes(dataset, frame, "PixelMeasuresSequence")
    spacing = true_spacing(header.numbers(measures, "PixelSpacing", 2))
    spacing = spacing or true_spacing(header.numbers(dataset, "ImagerPixelSpacing", 2))
    stated = header.directions(dataset, frame)
    directions = _AXIAL if stated is None else stated
    is_grey_ct = header.stated_modality(dataset) == "ct" and dataset.get("SamplesPerPixel") != 3
    turn = _standard_view(*directions) if is_grey_ct else NO_TURN
    return Plane(header.numbers(placed, "ImagePositionPatient", 3), directions, spacing, turn)


def _standard_view(across: np.ndarray, down: np.ndarray) -> Turn:
    """The patient's left on the right and the spine at the bottom, however they lay."""
    axes = (0, 1)
    if abs(across[1]) > abs(across[0]) and abs(down[0]) > abs(down[1]):
        axes, across, down = (1, 0), down, across
    return Turn(axes, tuple(axis for axis, way in enumerate((down[1], across[0])) if way < 0))


def stack_geometry(planes: Sequence[Plane]) -> tuple[Geometry, Grid] | tuple[None, None]:
    """For parallel planes of one size, from the head down."""
    heights = [plane.height for plane in planes if plane.height is not None]
    first = planes[0]
    if len(set(heights)) < len(planes) or not first.spacing or not first.shown_spacing:
        return None, None
    geometry = Geometry(first.shown_spacing, tuple(heights[0] - height for height in heights))

    # As converters store DICOM: by column, row and slice, from the feet up.
    corners = np.array([plane.corner for plane in reversed(planes)])
    step = (corners[-1] - corners[0]) / (len(planes) - 1)
    across, down = first.directions
    affine = np.eye(4)
    affine[:3] = np.array([across * first.spacing[1], down * first.spacing[0], step, corners[0]]).T
    strays = np.linalg.norm(corners - np.linspace(corners[0], corners[-1], len(planes)), axis=1)
    turn = Turn(
        (2, *(1 - axis for axis in first.turn.axes)),
        (0, *(axis + 1 for axis in first.turn.flipped)),
    )
    even = bool(strays.max() < _EVEN_WITHIN * np.linalg.norm(step))
    return geometry, Grid(LPS_TO_RAS @ affine, lambda: turn, even)
