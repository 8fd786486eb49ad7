"""Telling a colour map, which scrambles the grey levels, from a tint or a few coloured marks."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

_VIVID = 40  # between the strongest and the weakest channel, of 255
_LEAST_VIVID_SHARE = 0.3
_WIDEST_TINT_DEGREES = 45


def is_false_colour(rgb: NDArray[Any]) -> bool:
    """Whether much of an 8-bit picture is vivid, in several hues. A colour photograph may be."""
    step = max(1, max(rgb.shape[:2]) // 160)
    small = np.ascontiguousarray(rgb[::step, ::step, :3])
    # Flat areas are margins, panels and arrows. The picture is where neighbours differ.
    varied = (small != np.roll(small, 1, 0)).any(2) & (small != np.roll(small, 1, 1)).any(2)
    vivid = varied & (np.ptp(small, axis=2) > _VIVID)
    if vivid.sum() <= _LEAST_VIVID_SHARE * varied.sum():
        return False
    hues = np.exp(2j * np.pi / 256 * cv2.cvtColor(small, cv2.COLOR_RGB2HSV_FULL)[..., 0][vivid])
    low, high = np.percentile(np.angle(hues * hues.mean().conjugate(), deg=True), [5, 95])
    return bool(high - low > _WIDEST_TINT_DEGREES)
