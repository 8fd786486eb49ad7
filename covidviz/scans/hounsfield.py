"""Telling Hounsfield values from a scanner's stored values, and both from grey levels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from covidviz.scans.windows import as_hounsfield

RECOVERED = (
    "The file lacks its Hounsfield scale. It was recovered from the values of air and soft "
    "tissue, and may be some 25 HU out."
)
NO_SCALE = (
    "This CT has no Hounsfield values, and they can't be recovered. Export it again with its "
    "rescale slope and intercept."
)
_USUAL_OFFSETS = (1024, 2048, 8192, 32768)
_LOWEST = -1024
_PADDING_BELOW = -1150  # corners outside the scanner's field are given -2000 or so


def stored_offset(values: NDArray[Any]) -> int | None:
    """What was added to the Hounsfield values, if one usual amount puts air and tissue in place."""
    sample = values.ravel()[:: max(1, values.size // 50_000) | 1].astype(np.float32)
    fitting = [offset for offset in (0, *_USUAL_OFFSETS) if _is_a_body(sample - offset)]
    if len(fitting) == 1:
        return fitting[0]
    # Masked or cropped lungs lack the peak of tissue, but nothing else has values like air's.
    return 0 if np.mean((sample > _PADDING_BELOW) & (sample < -600)) > 0.02 else None


def _is_a_body(hounsfield: NDArray[Any]) -> bool:
    """Two peaks with a valley between them, and a little bone above."""
    counts = np.histogram(hounsfield, [_PADDING_BELOW, -650, -250, 200, np.inf])[0]
    air, between, tissue, bone = counts / max(1, int(counts.sum()))
    most_is_here = counts.sum() > hounsfield.size / 2
    return bool(most_is_here and min(air, tissue) > max(0.02, between / 2) and 0 < bone < tissue)


def without_offset(values: NDArray[Any], offset: int) -> NDArray[np.int16]:
    """Hounsfield values, from stored ones and their `stored_offset`."""
    if not offset:
        return as_hounsfield(values)
    return as_hounsfield((values.astype(np.float32) - offset).clip(_LOWEST))


def is_windowed(values: NDArray[Any]) -> bool:
    """Whether these are grey levels: few of them, or cut off where a window turns white."""
    low, high = float(values.min()), float(values.max())
    return high - low <= 255 or bool(np.mean(values == high) > 0.002)
