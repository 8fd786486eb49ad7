"""Drawn pictures from which the input check learns what to refuse.

There are no real lateral or coronal views to train on, so they are imitated from frontal and
axial ones.
"""

import string
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from covidviz.scans.framing import SQUARE_SIZE as SIZE
from covidviz.scans.framing import resize, to_square
from covidviz.scans.phantom import Phantom
from covidviz.scans.scan import Floats, Grey, Mask
from covidviz.scans.windows import apply_window, stretch


def _smooth_noise(random: Generator, cells: int) -> Floats:
    coarse = random.normal(size=(cells, cells)).astype(np.float32)
    return np.asarray(cv2.resize(coarse, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC))


def _crop(square: Grey, random: Generator, low: float, high: float) -> Grey:
    height, width = (random.uniform(low, high, 2) * SIZE).astype(int)
    top, left = random.integers(SIZE - height), random.integers(SIZE - width)
    return resize(square[top : top + height, left : left + width], SIZE, SIZE)


def _words(random: Generator, length: int) -> str:
    return "".join(random.choice(list(string.ascii_letters + string.digits + " " * 9), length))


def lateral(films: Sequence[Grey], random: Generator) -> Grey:
    """From the side, both lungs lie on each other: one wide lung, with air before and behind."""
    halves = []
    for film in films:
        either = film[:, :: random.choice([-1, 1])]
        half = either[:, : int(SIZE * random.uniform(0.47, 0.58))]
        halves.append(resize(half, SIZE, SIZE)[:, :: random.choice([-1, 1])])
    share = random.uniform(0.5, 1)
    blend = share * halves[0] + (1 - share) * halves[1]
    rows, columns = np.mgrid[0 : 1 : SIZE * 1j, -1 : 1 : SIZE * 1j]
    reach = random.uniform(0.65, 1.15) - random.uniform(0, 0.5) * (1 - rows) ** 2
    lean = random.uniform(-0.25, 0.25) * (1 - rows) + random.uniform(-0.15, 0.15)
    body = ((reach - np.abs(columns - lean)) * random.uniform(4, 14)).clip(0, 1)
    return to_square((blend * body).astype(np.uint8))


def coronal(frontal_lungs: Mask, ct: Grey, ct_lungs: Mask, random: Generator) -> Grey:
    """The outline of an X-ray's lungs, filled with the inside of a CT's."""
    room = cv2.distanceTransform(ct_lungs.astype(np.uint8), cv2.DIST_L2, 3)
    row, column = np.unravel_index(room.argmax(), room.shape)
    reach = max(6, int(room.max() * 0.9))
    patch = ct[max(0, row - reach) : row + reach, max(0, column - reach) : column + reach]
    mirrored = np.pad(patch, (0, 2 * SIZE), mode="reflect").astype(np.float32)
    wander = [
        np.indices((SIZE, SIZE), np.float32)[i] + 12 * _smooth_noise(random, 6) + 40 for i in (0, 1)
    ]
    texture = cv2.remap(mirrored, wander[1], wander[0], cv2.INTER_LINEAR)

    body = random.uniform(205, 250) + random.uniform(2, 9) * _smooth_noise(random, 24)
    outline = cv2.GaussianBlur(frontal_lungs.astype(np.float32), (0, 0), 3)
    inside = ((outline + 0.08 * _smooth_noise(random, 20) - 0.5) * 6).clip(0, 1)
    picture = (body * (1 - inside) + texture * inside).clip(0, 255).astype(np.uint8)
    air = (int(np.median(patch) * 0.7),)
    if random.random() < 0.5:  # the trachea
        top = int(np.argmax(frontal_lungs.any(1)))
        cv2.line(picture, (SIZE // 2, 0), (SIZE // 2, top + int(random.integers(20, 60))), air, 9)
    if random.random() < 0.3:
        return resize(
            np.pad(picture, random.integers(5, 70, (2, 2)), constant_values=air), SIZE, SIZE
        )
    left, top, width, height = cv2.boundingRect(frontal_lungs.astype(np.uint8))
    gap = int(random.integers(4, 25))
    box = picture[max(0, top - gap) : top + height + gap, max(0, left - gap) : left + width + gap]
    return resize(box, SIZE, SIZE)


def phantom_cut(phantom: Phantom, random: Generator) -> Grey:
    """A coronal or sagittal plane of the phantom."""
    axis = 1 if random.random() < 0.7 else 2
    place = random.uniform(0.4, 0.7) if axis == 1 else random.uniform(0.22, 0.4)
    plane = phantom.hounsfield.take(int(place * phantom.hounsfield.shape[axis]), axis)
    return to_square(apply_window(np.asarray(plane)))


def turned(square: Grey, random: Generator, *, half_turns: bool) -> Grey:
    """On its side or, with `half_turns`, also upside down."""
    return np.ascontiguousarray(
        np.rot90(square, random.choice([1, 2, 3] if half_turns else [1, 3]))
    )


def other(square: Grey, random: Generator) -> Grey:
    """No chest at all: a detail, noise, a page of text or shapes."""
    kind = random.integers(5)
    if kind == 0:
        return _crop(square, random, 0.15, 0.35)
    if kind == 1:
        field = sum(
            random.random() * _smooth_noise(random, int(2**x)) for x in random.uniform(1, 7.8, 3)
        )
        return stretch(np.asarray(field), -1.5, 1.5)
    if kind == 2:
        page = np.full((2 * SIZE, 2 * SIZE), random.integers(200, 256), np.uint8)
        scale = random.uniform(0.3, 1.2)
        for baseline in range(30, 2 * SIZE, int(32 * scale)):
            cv2.putText(page, _words(random, 70), (15, baseline), 0, scale, (0,), 1, cv2.LINE_AA)
        return to_square(page)
    picture = np.full((SIZE, SIZE), random.integers(256) * (kind == 3), np.uint8)
    for _ in range(random.integers(1, 25)):
        x, y, across, down = (int(value) for value in random.integers(5, SIZE, 4))
        shade, angle = (int(random.integers(256)),), random.uniform(0, 180)
        cv2.ellipse(picture, (x, y), (across // 2, down // 4), angle, 0, 360, shade, cv2.FILLED)
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), random.uniform(0.3, 5)))


def annotated(square: Grey, random: Generator) -> Grey:
    """A real scan with the letters, arrows and frames that must not get it refused."""
    picture = square.copy()
    shade = (int(random.choice([0, 255, 255])),)
    for _ in range(random.integers(1, 4)):
        corner = int(random.choice([4, 150])), int(random.choice([14, 28, 205, 218]))
        text = _words(random, int(random.integers(1, 14)))
        cv2.putText(picture, text, corner, 0, random.uniform(0.3, 0.7), shade, 1, cv2.LINE_AA)
    if random.random() < 0.4:
        x, y = (int(value) for value in random.integers(10, SIZE - 30, 2))
        cv2.arrowedLine(picture, (x, y), (x + 20, y + 14), shade, 2, tipLength=0.4)
    if random.random() < 0.4:
        inset = int(random.integers(0, 8))
        cv2.rectangle(
            picture, (inset, inset), (SIZE - 1 - inset,) * 2, shade, int(random.integers(1, 4))
        )
    return to_square(picture)


def several(squares: Sequence[Grey], random: Generator) -> Grey:
    """Two scans side by side or stacked, or four, with or without a gap."""
    gap, shade = int(random.choice([0, 0, 2, 8])), random.choice([0, 255])
    a, b, c, d = (np.pad(square, gap, constant_values=shade) for square in squares)
    layouts = [[[a, b]], [[a, b]], [[a], [b]], [[a, b], [c, d]]]
    return to_square(np.block(layouts[random.integers(len(layouts))]))


def at_the_bedside(film: Grey, random: Generator) -> Grey:
    """Tilted, off centre, and crossed by tubes and leads."""
    picture = film.copy()
    for _ in range(random.integers(0, 7)):
        knots = random.uniform(0, SIZE, (2, 1)) + random.normal(0, 45, (2, 4)).cumsum(1)
        steps = np.linspace(0, 3, 30)
        path = np.column_stack([np.polyval(np.polyfit(range(4), x, 3), steps) for x in knots])
        tube = np.zeros_like(picture)
        thickness = int(random.integers(1, 4))
        cv2.polylines(tube, [path.astype(np.int32)], False, (255,), thickness, cv2.LINE_AA)
        cv2.circle(tube, path[0].astype(int).tolist(), 3, (255,), cv2.FILLED)
        picture = np.asarray(cv2.addWeighted(picture, 1, tube, random.uniform(0.1, 0.4), 0))
    middle = (random.uniform(0.3, 0.7, 2) * SIZE).tolist()
    matrix = cv2.getRotationMatrix2D(middle, random.normal(0, 10), random.uniform(0.75, 1.1))
    border = int(random.choice([cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE]))
    return to_square(np.asarray(cv2.warpAffine(picture, matrix, picture.shape, borderMode=border)))


def rewindowed(ct: Grey, random: Generator) -> Grey:
    """A lung-window slice as a plain export shows it, or now and then in a soft-tissue window."""
    air, tissue = np.percentile(ct[ct > 12], [2, 80])
    levels = [0, air / 2 + 1, air + 2, tissue + 3, 259]
    if random.random() < 0.25:
        return stretch(ct, tissue - (tissue - air) * 0.2, tissue + (tissue - air) * 0.2)
    # The black corners outside the scanner's round field are far below air, and squeeze the rest.
    new_air = random.choice([0, random.uniform(60, 110)])
    new_tissue = new_air + random.uniform(70, 95) if new_air else random.uniform(110, 200)
    picture = np.interp(ct, levels, [0, 0, new_air, new_tissue, new_tissue + 50]).astype(np.uint8)
    rows, columns = np.ogrid[-1 : 1 : SIZE * 1j, -1 : 1 : SIZE * 1j]
    return picture * (np.hypot(rows, columns) < random.choice([1, 2]))
