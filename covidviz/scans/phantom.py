"""A drawn thorax. It gives CT slices and a projected X-ray that belong to nobody."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from covidviz.scans.scan import Floats, Geometry, Grid, LazyScan, Mask, Scan, Series
from covidviz.scans.turns import Turn
from covidviz.scans.windows import AIR, apply_window, as_hounsfield, stretch

_SLICES, _SIZE, _SHOWN_SIZE = 224, 288, 512
_FIELD_MM, _STEP_MM = 384, 1.4
_SPACING = (_FIELD_MM / _SHOWN_SIZE, _FIELD_MM / _SHOWN_SIZE)
_VOXEL_ML = (_FIELD_MM / _SIZE) ** 2 * _STEP_MM / 1000
_FAINTEST_GROUND_GLASS = -750  # a patch fades out, so its edge is a matter of definition
_FAT, _MUSCLE, _BLOOD, _BONE, _LUNG = -90, 45, 30, 620, -860
Beads = list[tuple[float, float, float, float]]  # z, y, x and radius, each in 0..1


@dataclass(frozen=True, eq=False)
class Phantom:
    hounsfield: NDArray[np.int16]  # (head to feet, front to back, right to left)
    seed: int
    lungs: Mask  # with their vessels, without the main airways

    @property
    def ground_glass(self) -> Mask:
        hazy = (self.hounsfield > _FAINTEST_GROUND_GLASS) & (self.hounsfield != _BLOOD)
        return self.lungs & hazy

    @property
    def lung_ml(self) -> float:
        return float(np.count_nonzero(self.lungs) * _VOXEL_ML)

    @property
    def ground_glass_ml(self) -> float:
        return float(np.count_nonzero(self.ground_glass) * _VOXEL_ML)

    def ct_masks(self, slices: int = 32) -> tuple[Mask, Mask]:
        """The lungs and the ground glass, on the pixels of `ct_series(slices)`."""
        nearest = ((np.arange(_SHOWN_SIZE) + 0.5) * _SIZE / _SHOWN_SIZE).astype(int)
        shown = np.ix_(np.array(_slice_numbers(slices)), nearest, nearest)
        return self.lungs[shown], self.ground_glass[shown]

    def ct_slice(self, height: float = 0.5) -> Scan:
        """An axial slice, from 0 at the neck to 1 below the diaphragm."""
        number = round(height * (_SLICES - 1))
        values = cv2.GaussianBlur(self.hounsfield[number].astype(np.float32), (0, 0), 0.6)
        values = cv2.resize(values, (_SHOWN_SIZE, _SHOWN_SIZE), interpolation=cv2.INTER_CUBIC)
        values += np.random.default_rng([self.seed, number]).normal(0, 18, values.shape)
        hounsfield = as_hounsfield(values)
        name = f"Phantom CT, slice {number + 1}"
        return Scan(
            name, apply_window(hounsfield), hounsfield, "ct", synthetic=True, spacing=_SPACING
        )

    def ct_series(self, slices: int = 32) -> Series:
        scans = [
            LazyScan(f"Phantom CT [slice {number + 1}]", partial(self.ct_slice, float(height)))
            for number, height in enumerate(np.linspace(0, 1, slices))
        ]
        positions = tuple(number * _STEP_MM for number in _slice_numbers(slices))
        step = positions[-1] / (slices - 1) if slices > 1 else _STEP_MM
        affine = np.diag([-_SPACING[1], -_SPACING[0], -step, 1])
        grid = Grid(affine, lambda: Turn((2, 1, 0)), bool(np.allclose(np.diff(positions), step)))
        return Series("Phantom CT study", tuple(scans), Geometry(_SPACING, positions), grid)

    def xray(self, size: int = 768) -> Scan:
        """The sum of attenuation from front to back, through a film-like curve."""
        thickness = (self.hounsfield.mean(1, dtype=np.float32) - AIR) / 1000
        film = cv2.resize(thickness[:, 18:-18], (size, size), interpolation=cv2.INTER_CUBIC)
        film += 0.9 * (film - cv2.GaussianBlur(film, (0, 0), size / 50))
        film += np.random.default_rng(self.seed).normal(0, 0.003, film.shape)
        pixels = stretch(np.tanh((film - 0.42) * 3.6), -0.92, 0.78)
        return Scan("Phantom X-ray", pixels, modality="cxr", synthetic=True)


def _slice_numbers(slices: int) -> list[int]:
    return [round(float(height) * (_SLICES - 1)) for height in np.linspace(0, 1, slices)]


@lru_cache(maxsize=2)
def draw_phantom(*, patches: int = 0, seed: int = 0) -> Phantom:
    """A thorax with `patches` of ground glass. Each seed gives another build and vessel tree."""
    random = np.random.default_rng(seed)
    build, heart = random.uniform(0.94, 1.04), random.uniform(0.92, 1.1)
    volume = np.full((_SLICES, _SIZE, _SIZE), AIR, np.int16)
    lungs = np.zeros(volume.shape, np.uint8)
    for number, height in enumerate(np.linspace(0, 1, _SLICES)):
        _draw_body(volume[number], height, build)
        _draw_lungs(lungs[number], height, build, heart)

    inside = np.full_like(volume, _LUNG)
    for _ in range(patches):
        _add_patch(inside, random, build)
    _stamp(inside, _vessels(random), _BLOOD)
    np.copyto(volume, inside, where=lungs > 0)
    _stamp(volume, _bones(build), _BONE)
    _stamp(volume, _airways(), AIR)
    return Phantom(volume, seed, (lungs > 0) & (volume == inside))


def _ellipse(image: NDArray[Any], x: float, y: float, rx: float, ry: float, value: int) -> None:
    if rx > 0 and ry > 0:
        fine = _SIZE * 16  # OpenCV takes sub-pixel positions as fixed-point numbers
        centre, radii = (int(x * fine), int(y * fine)), (int(rx * fine), int(ry * fine))
        cv2.ellipse(image, centre, radii, 0, 0, 360, (value,), cv2.FILLED, shift=4)


def _dome(distance: float) -> float:
    """The radius of a unit sphere's section at `distance` from its centre."""
    return max(0.0, 1 - distance**2) ** 0.5


def _cage(height: float, build: float) -> float:
    """The rib cage's size at a height, as a share of its greatest."""
    return build * _dome(max(0.0, 0.72 - height) / 0.67) ** 0.8


def _draw_body(image: NDArray[np.int16], height: float, build: float) -> None:
    width = build * np.interp(height, [0, 0.04, 0.13, 0.3, 0.45], [0.12, 0.2, 0.47, 0.47, 0.42])
    depth = build * np.interp(height, [0, 0.12, 0.4], [0.15, 0.22, 0.31])
    _ellipse(image, 0.5, 0.52, width, depth, _FAT)
    _ellipse(image, 0.5, 0.52, width - 0.025, depth - 0.02, _MUSCLE)
    disc = height * 13 % 1 < 0.16
    _ellipse(image, 0.5, 0.66, 0.043, 0.04, 120 if disc else 330)
    _ellipse(image, 0.5, 0.745, 0.009, 0.035, 120 if disc else _BONE)
    if 0.2 < height < 0.65:
        _ellipse(image, 0.5, 0.555 - depth, 0.035, 0.011, 330)


def _draw_lungs(mask: NDArray[np.uint8], height: float, build: float, heart: float) -> None:
    cage = _cage(height, build)
    for side in (-1, 1):
        _ellipse(mask, 0.5 + side * (0.07 + 0.105 * cage), 0.54, 0.175 * cage, 0.225 * cage, 1)
    _ellipse(mask, 0.5, 0.47, 0.05, 0.4, 0)  # mediastinum
    _ellipse(mask, 0.5, 0.68, 0.06, 0.075, 0)  # spine
    if height > 0.27:
        aorta = 0.034 * _dome(max(0.0, 0.32 - height) / 0.05) * (1.3 if height < 0.37 else 1)
        _ellipse(mask, 0.555, 0.61, aorta, aorta, 0)
    size = heart * _dome((height - 0.68) / 0.27)
    _ellipse(mask, 0.53 + 0.03 * size, 0.43, 0.155 * size, 0.14 * size, 0)
    for side, top in ((-1, 0.72), (1, 0.76)):  # the diaphragm, higher over the liver
        size = _dome(max(0.0, top + 0.19 - height) / 0.19)
        _ellipse(mask, 0.5 + side * 0.15, 0.5, 0.23 * size, 0.3 * size, 0)


def _vessels(random: np.random.Generator) -> Beads:
    beads: Beads = []

    def grow(start: Floats, heading: Floats, radius: float, length: float) -> None:
        heading = heading / np.linalg.norm(heading)
        for step in np.arange(0, length, max(radius, 0.003)):
            z, y, x = start + heading * step
            beads.append((z, y, x, radius))
        for _ in range(2 if radius > 0.0024 else 0):
            turn = random.normal(0, 0.42, 3).astype(np.float32)
            grow(start + heading * length, heading + turn, radius * 0.7, length * 0.8)

    for side in (-1, 1):
        hilum = np.array([0.46, 0.53, 0.5 + side * 0.06], np.float32)
        for down in (-1.6, -0.5, 0.4, 1.2, 2.6):
            for back in (-0.9, 0.9):
                grow(hilum, np.array([down, back, side], np.float32), 0.0095, 0.095)
    return beads


def _bones(build: float) -> Beads:
    beads: Beads = []
    for side in (-1, 1):
        for start in np.linspace(0.07, 0.85, 11):
            for angle in np.linspace(0.08, 2.55, 90):  # from the spine round to the front
                height = start + 0.055 * angle**1.2 - 0.022 * np.sin(min(angle * 2.4, np.pi))
                cage = _cage(height, build)
                x = 0.5 + side * (0.085 + 0.283 * cage) * np.sin(angle) ** 0.8
                y = 0.535 + (0.04 + 0.208 * cage) * np.cos(angle)
                beads += [(height + lift, y, x, 0.0095) for lift in (-0.007, 0.007)]
        for along in np.linspace(0, 1, 50):  # the collarbone
            beads.append(
                (0.2 - 0.09 * along, 0.33 + 0.1 * along, 0.5 + side * (0.05 + 0.3 * along), 0.013)
            )
    return beads


def _airways() -> Beads:
    trachea = [(height, 0.5, 0.5, 0.022) for height in np.linspace(0, 0.36, 50)]
    return trachea + [
        (0.36 + 0.09 * along, 0.5 + 0.03 * along, 0.5 + side * 0.08 * along, 0.014)
        for side in (-1, 1)
        for along in np.linspace(0, 1, 20)
    ]


def _stamp(volume: NDArray[np.int16], beads: Beads, value: int) -> None:
    for z, y, x, radius in beads:
        first, last = round((z - radius) * _SLICES), round((z + radius) * _SLICES)
        for number in range(max(first, 0), min(last + 1, _SLICES)):
            section = radius * _dome((number / _SLICES - z) / max(radius, 0.6 / _SLICES))
            _ellipse(volume[number], x, y, section, section, value)


def _add_patch(lung: NDArray[np.int16], random: np.random.Generator, build: float) -> None:
    """Ground glass lies at the back and sides of the lower lungs, as it tends to in COVID-19."""
    angle = random.choice([-1, 1]) * random.uniform(0.5, 1.8)
    centre = (
        random.uniform(0.42, 0.68),
        0.54 + 0.19 * np.cos(angle),
        0.5 + 0.28 * build * np.sin(angle),
    )
    reach = random.uniform(0.09, 0.13)
    box = tuple(
        slice(max(0, int((middle - reach) * size)), min(size, int((middle + reach) * size)))
        for middle, size in zip(centre, lung.shape, strict=True)
    )
    offsets = zip(np.ogrid[box], centre, lung.shape, strict=True)
    distance = np.sqrt(sum((index / size - middle) ** 2 for index, middle, size in offsets)) / reach
    mottle = gaussian_filter(random.normal(size=distance.shape), 2.5)
    haze = ((1 - distance) * (2.4 + 0.9 * mottle / mottle.std())).clip(0, 1) * (distance < 1)
    lung[box] = np.maximum(lung[box], _LUNG + 600 * haze)
