"""The one way in which a scan becomes a model's input, in training and in prediction."""

from dataclasses import dataclass

import cv2
import numpy as np

from covidviz.models.density import air_and_wall
from covidviz.models.spec import InputSettings
from covidviz.scans.framing import SQUARE_SIZE, resize
from covidviz.scans.scan import Floats, Grey, Mask
from covidviz.scans.windows import stretch

_BOX_TAIL = 0.004  # share of lung left outside each side of the box, before padding
_BOX_PADDING = 0.04
_HEADROOM = 0.06  # below air and above the chest wall, of the span between them


@dataclass(frozen=True, eq=False)
class View:
    """What a model is shown of a scan, and where that lies on the square."""

    unmasked: Grey
    weight: Grey  # 255 where the model may look, fading to 0
    to_square: Floats  # (2, 3): from 0..1 across the view to pixels of the square

    @property
    def image(self) -> Grey:
        """The picture that the network takes."""
        return np.asarray(cv2.multiply(self.unmasked, self.weight, scale=1 / 255))

    def take(self, mask: Mask) -> Grey:
        """A mask on the square, as 0..255 in this view."""
        return _cut(mask.astype(np.uint8) * np.uint8(255), self.to_square, len(self.weight))

    def put_back(self, values: Floats) -> Floats:
        """A map over this view, of any resolution, in its place on the square."""
        fine = cv2.resize(values, (SQUARE_SIZE, SQUARE_SIZE), interpolation=cv2.INTER_LINEAR)
        matrix = _pixel_matrix(self.to_square, SQUARE_SIZE)
        return np.asarray(cv2.warpAffine(fine, matrix, (SQUARE_SIZE, SQUARE_SIZE)))


@dataclass(frozen=True, eq=False)
class Cutout:
    """The lungs on the square, from which models of any size take their view."""

    stretched: Grey
    weight: Grey
    box: Floats

    def view(self, size: int) -> View:
        """Cropped to the lungs' box."""
        unmasked, weight = (_cut(x, self.box, size) for x in (self.stretched, self.weight))
        return View(unmasked, weight, self.box)


def whole_view(square: Grey, settings: InputSettings) -> View:
    """All of the square. It also stands in for the lung view where there is no lung."""
    size = settings.size
    image = resize(square, size, size)
    if settings.view != "whole":
        image = stretch(image, *np.percentile(image, [1, 99]))
    whole = np.array([[SQUARE_SIZE, 0, 0], [0, SQUARE_SIZE, 0]], np.float32)
    return View(image, np.full_like(image, 255), whole)


def _with_heart(lungs: Mask) -> Mask:
    """Add the part of the lungs' mirror image that lies between them.

    Masks are drawn with the heart or without it, and that alone can hint at the class.
    """
    columns = np.arange(lungs.shape[1])
    left, width = _extent(lungs.sum(0))
    mirrored = lungs[:, (round(2 * left + width - 1) - columns).clip(0, columns[-1])]
    between = (lungs.cumsum(1) > 0) & (lungs[:, ::-1].cumsum(1) > 0)[:, ::-1]
    smooth = cv2.GaussianBlur((lungs | (mirrored & between)).astype(np.float32), (0, 0), 2.5)
    return np.asarray(smooth > 0.4) | lungs


def cut_out(square: Grey, lungs: Mask, settings: InputSettings, *, widen: bool = True) -> Cutout:
    """Only the lungs, stretched between their 1st and 99th percentiles.

    What lies outside them (markers, shoulders, the frame) tells a model the hospital. Don't
    `widen` the lungs of a scan that is already masked: there is nothing around them.
    """
    margin = settings.lung_margin if widen else 0
    if widen and settings.behind_heart:
        lungs = _with_heart(lungs)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * margin + 1,) * 2)
    widened = np.asarray(cv2.dilate(lungs.astype(np.uint8) * np.uint8(255), disc), np.uint8)
    (left, width), (top, height) = _extent(widened.sum(0)), _extent(widened.sum(1))
    box = np.array([[width, 0, left], [0, height, top]], np.float32)
    if settings.fixed_levels:
        air, wall = air_and_wall(square, lungs)
        stretched = stretch(square, air - _HEADROOM * (wall - air), wall + _HEADROOM * (wall - air))
    else:
        stretched = stretch(square, *np.percentile(square[widened > 0], [1, 99]))
    # The weight fades inside the outline, so that scans which came masked look no different.
    soft = np.asarray(cv2.GaussianBlur(cv2.erode(widened, np.ones((3, 3))), (0, 0), 0.8), np.uint8)
    return Cutout(stretched, soft, box)


def _extent(profile: np.ndarray) -> tuple[float, float]:
    """Start and length of the bulk of a profile. Unlike a bounding box, no one pixel moves it."""
    cumulative = np.concatenate([[0], np.cumsum(profile)]) / profile.sum()
    start, end = np.interp([_BOX_TAIL, 1 - _BOX_TAIL], cumulative, np.arange(len(cumulative)))
    padding = (end - start) * _BOX_PADDING
    return start - padding, end - start + 2 * padding


def _pixel_matrix(box: Floats, size: int) -> Floats:
    """From pixel centres of a `size` view to pixel centres of the square."""
    scale = box[:, :2] / size
    return np.column_stack([scale, box[:, 2] + scale.sum(1) / 2 - 0.5])


def _cut(pixels: Grey, box: Floats, size: int) -> Grey:
    # Sampled at twice the size and averaged down, as warping alone would alias.
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(pixels, _pixel_matrix(box, 2 * size), (2 * size, 2 * size), flags=flags)
    return resize(np.asarray(fine), size, size)
