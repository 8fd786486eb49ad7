"""Finding the scans inside a viewer's screenshot, or the panels of a montage."""

import math

import cv2
import numpy as np

from covidviz.scans.framing import Box, box_around, content_box, resize
from covidviz.scans.scan import Grey, Mask

_WORKING_SIDE = 400  # every n-th pixel is taken, as averaging would blur flat areas and seams
_FLAT_RUN = 11  # equal pixels in a line, which a scan has only where it is saturated
_SMALLEST_SIDE = 64
_SEAM = 0.35  # the share of its length along which a seam shows
_WIDE = 1.3  # a single scan is seldom further from a square


def film_boxes(pixels: Grey) -> list[Box]:
    """Rectangles that may each hold a scan, the largest first. Empty for an ordinary scan.

    They are found by texture and straight edges alone, so each still has to be judged.
    """
    step = math.ceil(max(pixels.shape) / _WORKING_SIDE)
    small = np.ascontiguousarray(pixels[::step, ::step])
    if min(pixels.shape) < _SMALLEST_SIDE or min(small.shape) < 2 * _FLAT_RUN:
        return []
    along, down = _flat(small, (1, _FLAT_RUN)), _flat(small, (_FLAT_RUN, 1))
    content = content_box(small)
    areas = _textured_areas(~(along | down))
    if not areas:
        return []
    whole = box_around(areas)
    if not _side_by_side(areas):
        areas = [whole]
    boxes = [panel for area in areas for panel in _panels(small, area)]

    if len(boxes) == 1:
        beside = np.ones(small.shape, bool)
        beside[whole] = False
        has_bars = _has_bar(small[content], (along & beside)[content]) or _has_bar(
            small[content].T, (down & beside)[content].T
        )
        # Text alone, far out on a wide screen, also keeps the margins from being cut.
        adrift = max(small.shape) > _WIDE * min(small.shape) and _area(whole) < 0.8 * _area(content)
        if _area(whole) > 0.9 * _area(content) or not (has_bars or adrift):
            return []
    found = [
        (_scaled(rows, step), _scaled(columns, step))
        for rows, columns in sorted(boxes, key=_area, reverse=True)
    ]
    return [box for box in found if min(_size(box)) >= _SMALLEST_SIDE]


def _flat(small: Grey, line: tuple[int, int]) -> Mask:
    kernel = np.ones(line, np.uint8)
    middles = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, kernel) == 0
    return np.asarray(cv2.dilate(middles.view(np.uint8), kernel) > 0)


def _textured_areas(textured: Mask) -> list[Box]:
    """Without text and icons, which are thin, and thumbnails, which are small."""
    solid = cv2.morphologyEx(textured.view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    regions = cv2.connectedComponentsWithStats(solid, connectivity=4)[2][1:]
    least = max(0.015 * solid.size, regions[:, 4].max(initial=0) / 6)
    return [
        (slice(top, top + height), slice(left, left + width))
        for left, top, width, height, count in regions.tolist()
        if count >= least
    ]


def _side_by_side(areas: list[Box]) -> bool:
    """Not the two lungs of one scan, which saturated tissue may part just as a gap would."""
    apart = sum(map(_area, areas)) <= _area(box_around(areas))
    whole_scans = sum(_elongation(area) < 1.7 for area in areas) >= max(1, len(areas) - 1)
    return apart and whole_scans and (len(areas) > 2 or _elongation(box_around(areas)) > 1.45)


def _panels(small: Grey, box: Box) -> list[Box]:
    """`box`, cut along the seams where pictures touch."""
    rows, columns = box
    height, width = _size(box)
    if min(height, width) < 4 * _FLAT_RUN:
        return [box]
    (x, upright), (y, level) = _seam(small[box]), _seam(small[box].T)
    # One chest's halves mirror each other. Two chests are as alike without the mirror.
    shifted, mirrored = _likeness_of_halves(small[box])
    if width < 2 * height and abs(x / width - 0.5) > 0.04 and mirrored > max(0.8, shifted + 0.2):
        upright = 0  # a straight edge of the spine or mediastinum
    if min(upright, level) > _SEAM and _are_scans(x, width - x, across=height // 2):
        halves = [(rows, part) for part in _cut(columns, x)]  # of a grid
    elif upright > _SEAM and _are_scans(x, width - x, across=height):
        halves = [(rows, part) for part in _cut(columns, x)]
    elif level > _SEAM and _are_scans(y, height - y, across=width):
        halves = [(part, columns) for part in _cut(rows, y)]
    elif width > 1.5 * height and shifted > max(0.5, mirrored - 0.05):
        halves = [(rows, part) for part in _cut(columns, width // 2)]
    else:
        return [box]
    return [panel for half in halves for panel in _panels(small, half)]


def _are_scans(*lengths: int, across: int) -> bool:
    """Whether panels would have a scan's shape, unlike the strip below a CT's flat table."""
    return all(0.55 < length / across < 3.3 for length in lengths)


def _seam(picture: Grey) -> tuple[int, float]:
    """The middling column where most rows jump as they do not nearby, and the share that do."""
    jumps = cv2.absdiff(picture[:, 1:], picture[:, :-1]).astype(np.int16)
    nearby = np.maximum(np.roll(jumps, 3, 1), np.roll(jumps, -3, 1))
    shares = (jumps > 2 * nearby + 3).mean(0)
    margin = round(0.22 * len(shares))
    best = margin + int(shares[margin:-margin].argmax())
    return best + 1, float(shares[best])


def _likeness_of_halves(picture: Grey) -> tuple[float, float]:
    """Of left and right as they are, and with one of them mirrored."""
    left, right = np.hsplit(resize(picture, 32, 16), 2)
    shifted, mirrored = (
        float(cv2.matchTemplate(left.copy(), half.copy(), cv2.TM_CCOEFF_NORMED)[0, 0])
        for half in (right, right[:, ::-1])
    )
    return shifted, mirrored


def _has_bar(picture: Grey, flat: Mask) -> bool:
    """Whether two flat areas meet along most of a row, as a toolbar and its window do."""
    above, below = picture[:-2].astype(np.int16), picture[2:]
    meeting = flat[:-2] & flat[2:] & (np.abs(above - below) > 12)
    return bool(meeting.mean(1).max(initial=0) > 0.55)


def _cut(span: slice, at: int) -> tuple[slice, slice]:
    return slice(span.start, span.start + at), slice(span.start + at, span.stop)


def _scaled(span: slice, step: int) -> slice:
    return slice(span.start * step, (span.stop - 1) * step + 1)


def _size(box: Box) -> tuple[int, int]:
    return box[0].stop - box[0].start, box[1].stop - box[1].start


def _area(box: Box) -> int:
    return math.prod(_size(box))


def _elongation(box: Box) -> float:
    return max(_size(box)) / min(_size(box))
