"""A drawn thorax. It gives CT slices and a projected X-ray that belong to nobody."""

from dataclasses import dataclass
from functools import lru_cache, partial

import cv2
import numpy as np
from numpy.typing import NDArray

from covidviz.scans.phantom_anatomy import SIZE, SLICES, draw_thorax
from covidviz.scans.scan import Geometry, Grid, LazyScan, Mask, Scan, Series
from covidviz.scans.turns import Turn
from covidviz.scans.windows import AIR, apply_window, as_hounsfield, stretch

_SHOWN_SIZE = 512
_FIELD_MM, _STEP_MM = 384, 1.4
_SPACING = (_FIELD_MM / _SHOWN_SIZE, _FIELD_MM / _SHOWN_SIZE)
_VOXEL_ML = (_FIELD_MM / SIZE) ** 2 * _STEP_MM / 1000
_BONE_FROM = 250
_FILM_MARGIN = 14  # voxels left off each side, which makes the film about square
# Millimetres of water in the beam's way, and the grey that the film shows for them.
_FILM_CURVE = ((0, 40, 90, 130, 180, 240, 320), (14, 42, 86, 142, 186, 214, 242))


@dataclass(frozen=True, eq=False)
class Phantom:
    """A volume of Hounsfield values, with the true masks of what is drawn in it."""

    hounsfield: NDArray[np.int16]  # (head to feet, front to back, right to left)
    seed: int
    lungs: Mask  # with their vessels, without the main airways
    ground_glass: Mask

    @property
    def lung_ml(self) -> float:
        """The true volume of both lungs."""
        return float(np.count_nonzero(self.lungs) * _VOXEL_ML)

    @property
    def ground_glass_ml(self) -> float:
        """The true volume of the ground glass."""
        return float(np.count_nonzero(self.ground_glass) * _VOXEL_ML)

    def ct_masks(self, slices: int = 32) -> tuple[Mask, Mask]:
        """The lungs and the ground glass, on the pixels of `ct_series(slices)`."""
        nearest = ((np.arange(_SHOWN_SIZE) + 0.5) * SIZE / _SHOWN_SIZE).astype(int)
        shown = np.ix_(np.array(_slice_numbers(slices)), nearest, nearest)
        return self.lungs[shown], self.ground_glass[shown]

    def ct_slice(self, height: float = 0.5) -> Scan:
        """An axial slice, from 0 at the neck to 1 below the diaphragm."""
        number = round(height * (SLICES - 1))
        noise = np.random.default_rng([self.seed, number]).standard_normal((SIZE, SIZE), np.float32)
        values = cv2.GaussianBlur(self.hounsfield[number] + 42 * noise, (0, 0), 0.65)
        values = cv2.resize(values, (_SHOWN_SIZE, _SHOWN_SIZE), interpolation=cv2.INTER_CUBIC)
        hounsfield = as_hounsfield(values)
        name = f"Phantom CT, slice {number + 1}"
        return Scan(
            name, apply_window(hounsfield), hounsfield, "ct", synthetic=True, spacing=_SPACING
        )

    def ct_series(self, slices: int = 32) -> Series:
        """A study with its geometry, from the neck to below the diaphragm."""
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
        """The sum of attenuation from front to back, processed as a digital film is."""
        random = np.random.default_rng(self.seed)
        # At a film's lower energy, bone stops about twice what its Hounsfield value says.
        rows = [(x + (x - _BONE_FROM).clip(0)).sum(0, np.int32) for x in self.hounsfield]
        mean = np.array(rows, np.float32)[:, _FILM_MARGIN:-_FILM_MARGIN] / SIZE
        water_mm = cv2.GaussianBlur((mean - AIR) / -AIR * _FIELD_MM, (0, 0), 0.45)
        grey = np.interp(water_mm, *_FILM_CURVE).astype(np.float32)
        # Faint detail, such as vessels and ribs, is raised, and strong borders are softened.
        broad = cv2.GaussianBlur(grey, (0, 0), 2.5)
        grey = broad + 0.5 * (grey - broad) + 14 * np.tanh((grey - broad) / 6)
        film = cv2.resize(grey, (size, size), interpolation=cv2.INTER_CUBIC)
        film += 1.6 * random.standard_normal(film.shape, np.float32)
        pixels = stretch(film, 0, 255)
        corner = (size * random.uniform((0.06, 0.14), (0.11, 0.17))).astype(int).tolist()
        stroke = max(1, round(size / 190))
        cv2.putText(
            pixels, "R", corner, cv2.FONT_HERSHEY_SIMPLEX, size / 480, (250,), stroke, cv2.LINE_AA
        )
        return Scan("Phantom X-ray", pixels, modality="cxr", synthetic=True)


def _slice_numbers(slices: int) -> list[int]:
    return [round(float(height) * (SLICES - 1)) for height in np.linspace(0, 1, slices)]


@lru_cache(maxsize=2)
def draw_phantom(*, patches: int = 0, seed: int = 0) -> Phantom:
    """A thorax with `patches` of ground glass. Each seed gives another build and vessel tree."""
    hounsfield, lungs, ground_glass = draw_thorax(patches, np.random.default_rng(seed))
    return Phantom(hounsfield, seed, lungs, ground_glass)
