"""The grey levels of air and soft tissue in a CT picture, whatever window it was saved in."""

import cv2
import numpy as np

from covidviz.scans.scan import Grey, Mask

_BLACK, _BLACK_LUNG = 12, 3
_AIR_BELOW_LUNG = 0.35  # at the most, of the way from the darkest lung up to the wall


def air_and_wall(square: Grey, lungs: Mask) -> tuple[float, float]:
    """Air is the darkest part of the scanner's field, and the wall a ring around the lungs."""
    smooth = cv2.blur(square, (3, 3))
    ring = _grown(lungs, 7) & ~_grown(lungs, 2)
    wall = float(np.median(smooth[ring])) if ring.any() else float(smooth.max())
    darkest_lung = float(np.percentile(smooth[lungs], 0.5))
    field = smooth[lungs | ~_grown(_padding(square), 4)]
    lowest = darkest_lung - _AIR_BELOW_LUNG * (wall - darkest_lung)
    return max(min(darkest_lung, float(np.percentile(field, 1))), lowest), wall


def is_soft_tissue_window(square: Grey, lungs: Mask) -> bool:
    """There lungs are black, and fat, muscle and bone differ as much as air and tissue do.

    The second sign holds where the lung finder takes dark fat for lung.
    """
    air, wall = air_and_wall(square, lungs)
    ring = cv2.blur(square, (3, 3))[_grown(lungs, 9) & ~_grown(lungs, 2)]
    fat, muscle, bone = np.percentile(ring, [25, 75, 98]) if len(ring) else (wall,) * 3
    is_spread = muscle - fat > 0.25 * (wall - air) and bone - wall > 0.5 * (wall - air)
    return bool(is_spread or np.median(square[lungs]) <= _BLACK_LUNG)


def _padding(square: Grey) -> Mask:
    """The black outside the scanner's round field, which is darker than any air."""
    framed = np.pad(square <= _BLACK, 1, constant_values=True)
    pieces = cv2.connectedComponents(framed.view(np.uint8))[1]
    return np.asarray(pieces[1:-1, 1:-1] == pieces[0, 0])


def _grown(mask: Mask, pixels: int) -> Mask:
    return np.asarray(cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2))) > 0
