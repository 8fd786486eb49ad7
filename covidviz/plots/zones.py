"""A small diagram of the lungs in six zones."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import ImageColor

from covidviz.plots.style import BLUE, GREY, ORANGE
from covidviz.scans.scan import Grey

_SIZE = 240
# In hundredths of the diagram, as on a film: the patient's right lung is on the left.
_RIGHT = [(38, -2), (47, 6), (47, 50), (46, 86), (24, 88), (0, 106), (1, 58), (12, 22), (26, 4)]
_LEFT = [(62, -2), (53, 6), (53, 50), (66, 66), (68, 90), (100, 106), (99, 58), (88, 22), (74, 4)]


def zone_diagram(shares: Sequence[float], *, full: float = 0.5) -> Grey:
    """RGBA, from right-upper to left-lower. A share of `full` is orange, and its negative blue."""
    lungs = np.zeros((_SIZE, _SIZE), np.uint8)
    cv2.fillPoly(lungs, [np.array(x, np.int32) * _SIZE // 100 for x in (_RIGHT, _LEFT)], [255])
    framed = cv2.GaussianBlur(lungs / 255, (0, 0), 5, borderType=cv2.BORDER_CONSTANT)
    cover = ((framed - 0.55) * 12).clip(0, 1)
    diagram = np.zeros((_SIZE, _SIZE, 4))
    third, half = _SIZE // 3, _SIZE // 2
    for number, share in enumerate(shares):
        side, level = divmod(number, 3)
        strength = min(abs(share) / full, 1) ** 0.5  # so that a few per cent show
        tone = np.array([*ImageColor.getrgb(BLUE if share < 0 else ORANGE), 255])
        plain = np.array([*ImageColor.getrgb(GREY), 70])
        zone = np.s_[level * third + 2 : (level + 1) * third - 1, side * half : (side + 1) * half]
        diagram[zone] = plain + (tone - plain) * [*[min(2.5 * strength, 1)] * 3, strength]
    diagram[..., 3] *= cover
    return diagram.astype(np.uint8)
