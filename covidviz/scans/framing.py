"""From a picture of any size and margin to the square from which all models start."""

from collections.abc import Iterable

import cv2
import numpy as np

from covidviz.scans.scan import Grey

SQUARE_SIZE = 224
Box = tuple[slice, slice]

# In grey levels, with room for JPEG noise. Flat grey is no margin: air in a CT looks like that.
_FLAT_DEVIATION, _OFF_BLACK_OR_WHITE = 3.0, 8.0
_SMALLEST_CONTENT = 16


def content_box(pixels: Grey) -> Box:
    """The rows and columns inside any black or white margins, such as a screenshot has."""
    top, left = 0, 0
    bottom, right = pixels.shape
    while True:  # margins nest: a white page around a black viewer around the film
        inner = pixels[top:bottom, left:right]
        cuts = [_flat_lines(side) for side in (inner, inner[::-1], inner.T, inner.T[::-1])]
        if not any(cuts):
            return slice(top, bottom), slice(left, right)
        top, bottom, left, right = top + cuts[0], bottom - cuts[1], left + cuts[2], right - cuts[3]
        if min(bottom - top, right - left) < _SMALLEST_CONTENT:
            return slice(0, pixels.shape[0]), slice(0, pixels.shape[1])


def box_around(boxes: Iterable[Box]) -> Box:
    """The smallest that holds them all."""
    rows, columns = (
        slice(min(span.start for span in spans), max(span.stop for span in spans))
        for spans in zip(*boxes, strict=True)
    )
    return rows, columns


def _flat_lines(lines: Grey) -> int:
    for count, line in enumerate(lines):
        level = line.mean()
        if min(level, 255 - level) > _OFF_BLACK_OR_WHITE or line.std() > _FLAT_DEVIATION:
            return count
    return len(lines)


def resize(pixels: Grey, width: int, height: int) -> Grey:
    """By averaging over areas, so that fine detail doesn't alias."""
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))


def to_square(pixels: Grey, box: Box | None = None) -> Grey:
    """Cut the margins and squash to 224 x 224. Pass a scan's `box` to frame its mask alike."""
    return resize(pixels[box or content_box(pixels)], SQUARE_SIZE, SQUARE_SIZE)


def shrink(pixels: Grey, longest_side: int) -> Grey:
    """The same shape of picture, no larger than `longest_side`."""
    height, width = pixels.shape
    scale = longest_side / max(height, width)
    if scale >= 1:
        return pixels
    return resize(pixels, max(1, round(width * scale)), max(1, round(height * scale)))
