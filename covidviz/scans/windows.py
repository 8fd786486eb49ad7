"""Mapping stored values to 256 grey levels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covidviz.scans.scan import Floats, Grey


class Window(NamedTuple):
    """The range of values that the greys are spread over."""

    level: float
    width: float

    @property
    def limits(self) -> tuple[float, float]:
        """The values that become black and white."""
        return self.level - self.width / 2, self.level + self.width / 2


AIR = -1000
LUNG_WINDOW = Window(level=-600, width=1500)
SOFT_TISSUE_WINDOW = Window(level=40, width=400)


def _levels(values: NDArray[Any], low: float, gain: float) -> Floats:
    """In one array, as a large film's copies add up."""
    scaled = values.astype(np.float32)
    scaled -= np.float32(low)
    scaled *= gain
    return scaled.clip(0, 255, out=scaled)


def stretch(values: NDArray[Any], low: float, high: float) -> Grey:
    """`low` becomes black and `high` white."""
    levels = _levels(values, low, 255 / (high - low) if high > low else 0)
    return np.rint(levels, out=levels).astype(np.uint8)


def quantise(values: NDArray[Any], low: float, width: float) -> Grey:
    """`width` stored values from `low` on, in 256 equal steps.

    An 8-bit picture made deeper comes back exactly, whether it was shifted or scaled.
    """
    return _levels(values, low, 256 / width).astype(np.uint8)


def apply_window(hounsfield: NDArray[Any], window: Window = LUNG_WINDOW) -> Grey:
    """Hounsfield values as 256 greys."""
    return stretch(hounsfield, *window.limits)


def to_grey(values: NDArray[Any]) -> Grey:
    """Grey levels for values whose range the file doesn't state, such as 12 bits kept in 16.

    Values that fill a usual range are scaled by that range, so that a picture keeps the brightness
    of its 8-bit copy. Others are stretched from their least to their greatest.
    """
    low, high = float(values.min()), float(values.max())
    for white in (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1):
        if low >= 0 and high <= white and high - low > white / 3:
            return stretch(values, 0, white) if white < 256 else quantise(values, 0, white + 1)
    return stretch(values, low, high)


def holds_air(values: NDArray[Any]) -> bool:
    """Whether these can be Hounsfield values, in which any real slice goes far below zero."""
    return bool(values.min() < -200)


def as_hounsfield(values: NDArray[Any]) -> NDArray[np.int16]:
    """Rounded to whole numbers of 16 bits."""
    return np.rint(values.clip(-(2**15), 2**15 - 1)).astype(np.int16)
