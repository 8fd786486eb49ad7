"""How the phantom is drawn. Places are (z, y, x), each in 0..1, and radii of tubes are voxels."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from covidviz.scans.scan import Floats, Mask
from covidviz.scans.windows import AIR

SLICES, SIZE = 224, 288
_SHAPE = (SLICES, SIZE, SIZE)
_GENERATIONS = 11  # of vessels
_COARSE = 4  # haze is smooth, so it is worked out on a grid this many times coarser
_FAT, _MUSCLE, _BLOOD, _SPONGY_BONE, _BONE = -90, 45, 30, 230, 900
_LUNG, _DENSEST_GROUND_GLASS = -865, -400
_FAINTEST_GROUND_GLASS = -750  # a patch fades out, so its edge is a matter of definition
# From the spine round to the front, where a rib fades into cartilage: angles, radius and density.
_RIB_PARTS = ((0.04, 0.8, 2.2, _BONE), (0.8, 1.15, 2, 700), (1.15, 2, 1.7, 480), (2, 2.6, 1.7, 520))
Volume = NDArray[np.int16]
Tube = tuple[NDArray[np.float64], float]  # (points, 3) along its middle, and its radius


def draw_thorax(patches: int, random: Generator) -> tuple[Volume, Mask, Mask]:
    """The Hounsfield values, the lungs and the ground glass."""
    build, heart = random.uniform(0.94, 1.04), random.uniform(0.92, 1.1)
    haze = _haze(patches, random.spawn(1)[0], build)  # the vessels don't depend on the patches
    volume = np.full(_SHAPE, AIR, np.int16)
    lungs, ground_glass = np.zeros(_SHAPE, bool), np.zeros(_SHAPE, bool)
    # Lying on the back, the lung is denser there.
    aerated = np.linspace(_LUNG - 35, _LUNG + 35, SIZE, dtype=np.float32)[:, None]
    for number, height in enumerate(np.linspace(0, 1, SLICES)):
        _draw_body(volume[number], height, build)
        _draw_lungs(lungs[number].view(np.uint8), height, build, heart)
        _draw_airways(volume[number], lungs[number].view(np.uint8), height)
        tissue = aerated
        if haze is not None and haze[number].any():
            share = cv2.resize(haze[number], (SIZE, SIZE))
            tissue = aerated + share * (_DENSEST_GROUND_GLASS - aerated)
            ground_glass[number] = lungs[number] & (tissue > _FAINTEST_GROUND_GLASS)
        np.copyto(volume[number], tissue.astype(np.int16), where=lungs[number])

    for points, radius in _vessels(lungs, random):
        voxels, cover = _voxels(points, radius)
        inside = lungs.ravel()[voxels]
        _blend(volume, voxels[inside], cover[inside], _BLOOD)
        ground_glass.ravel()[voxels[cover > 0.5]] = False
    for (points, radius), density in _bones(build):
        voxels, cover = _voxels(points, radius)
        outside = ~lungs.ravel()[voxels]
        _blend(volume, voxels[outside], cover[outside], density)
    return volume, lungs, ground_glass


def _ellipse(image: NDArray[Any], x: float, y: float, rx: float, ry: float, value: int) -> None:
    if rx > 0 and ry > 0:
        fine = SIZE * 16  # OpenCV takes sub-pixel positions as fixed-point numbers
        centre, radii = (int(x * fine), int(y * fine)), (int(rx * fine), int(ry * fine))
        cv2.ellipse(image, centre, radii, 0, 0, 360, (value,), cv2.FILLED, shift=4)


def _dome(distance: float) -> float:
    """The radius of a unit sphere's section at `distance` from its centre."""
    return max(0.0, 1 - distance**2) ** 0.5


def _cage(height: Any, build: float) -> Any:
    """The rib cage's size at a height, or at each of several, as a share of its greatest."""
    return build * np.maximum(1 - (np.maximum(0.72 - height, 0) / 0.64) ** 2.3, 0) ** 0.5


def _draw_body(image: Volume, height: float, build: float) -> None:
    levels = [0, 0.04, 0.09, 0.16, 0.3, 0.42, 0.55, 1]
    width = build * np.interp(height, levels, [0.17, 0.25, 0.44, 0.53, 0.52, 0.46, 0.435, 0.42])
    depth = build * np.interp(height, [0, 0.1, 0.25, 0.45], [0.16, 0.21, 0.28, 0.31])
    _ellipse(image, 0.5, 0.53, width, depth, _FAT)
    _ellipse(image, 0.5, 0.53, width - 0.025, depth - 0.02, _MUSCLE)
    level = height * 13 % 1
    waist = 0.047 - 0.005 * np.sin(level * np.pi)
    _ellipse(image, 0.5, 0.66, waist, 0.04, 100 if level < 0.18 else _BONE // 2)
    _ellipse(image, 0.5, 0.66, waist - 0.005, 0.035, 100 if level < 0.18 else _SPONGY_BONE)
    _ellipse(image, 0.5, 0.755, 0.008 * _dome(level * 2.4 - 1.2), 0.03, _BONE // 2)
    if 0.22 < height < 0.65:
        _ellipse(image, 0.5, 0.565 - depth, 0.035, 0.011, _SPONGY_BONE)
    stomach = _dome((height - 0.9) / 0.04)
    _ellipse(image, 0.67, 0.42, 0.06 * stomach, 0.035 * stomach, -800)


def _draw_lungs(mask: NDArray[np.uint8], height: float, build: float, heart: float) -> None:
    cage = _cage(height, build)
    for side in (-1, 1):
        _ellipse(mask, 0.5 + side * (0.085 + 0.09 * cage), 0.54, 0.175 * cage, 0.225 * cage, 1)
    _ellipse(mask, 0.5, 0.5, 0.016, 0.4, 0)  # where the lungs meet
    upper = np.interp(height, [0.1, 0.24, 0.34, 0.5], [0.085, 0.058, 0.06, 0.075])
    _ellipse(mask, 0.5, 0.49, upper, 0.125, 0)  # mediastinum
    _ellipse(mask, 0.5, 0.7, 0.056, 0.105, 0)  # spine
    arch = _dome((height - 0.335) / 0.05)
    _ellipse(mask, 0.55, 0.54, 0.045 * arch, 0.085 * arch, 0)
    if height > 0.33:
        _ellipse(mask, 0.575 - 0.06 * height, 0.615, 0.031, 0.031, 0)  # descending aorta
    size = heart * _dome((height - 0.7) / 0.28) ** 1.5
    _ellipse(mask, 0.51 + 0.045 * size, 0.44, 0.16 * size, 0.135 * size, 0)
    for side, top in ((-1, 0.73), (1, 0.77)):  # the diaphragm, higher over the liver
        size = _dome(max(0.0, top + 0.2 - height) / 0.2)
        _ellipse(mask, 0.5 + side * 0.15, 0.5, 0.25 * size, 0.31 * size, 0)


def _draw_airways(image: Volume, lungs: NDArray[np.uint8], height: float) -> None:
    parted = max(0.0, height - 0.36) / 0.1  # the trachea, then the two main bronchi
    radius = 0.02 - 0.008 * parted
    for side in (-1, 1) if parted < 1 else ():
        place = (0.5 + side * 0.075 * parted, 0.5 + 0.03 * parted, radius, radius)
        _ellipse(image, *place, AIR)
        _ellipse(lungs, *place, 0)


def _vessels(lungs: Mask, random: Generator) -> Iterator[Tube]:
    """A tree from each hilum that fills its lung, a generation of branches at a time.

    Each branch serves a part of the lung. That part is halved, and a child heads for each half.
    """
    places = (np.argwhere(lungs[::3, ::3, ::3]) * 3 + 1) / _SHAPE
    sides = (places[places[:, 2] < 0.5], places[places[:, 2] >= 0.5])
    served = np.stack([random.choice(side, 2**_GENERATIONS) for side in sides])
    starts, radius = np.array([(0.46, 0.53, 0.435), (0.44, 0.53, 0.565)]), 2.5
    for _ in range(_GENERATIONS):
        across = served.var(1) * random.normal(0, 1, starts.shape)  # mostly along its length
        order = np.einsum("pnd,pd->pn", served, across).argsort(1)
        served = np.take_along_axis(served, order[..., None], 1).reshape(2 * len(served), -1, 3)
        starts = starts.repeat(2, 0)
        reach = (served.mean(1) - starts) * random.uniform(0.2, 0.6, (len(starts), 1))
        lengths = np.linalg.norm(reach, axis=1, keepdims=True)
        bend = lengths * random.normal(0, 0.1, reach.shape)
        along = np.linspace(0, 1, round(1.2 * lengths.mean() * SIZE) + 1)[:, None, None]
        yield (starts + along * (reach + (1 - along) * bend)).reshape(-1, 3), radius
        starts, radius = starts + reach, radius * 0.76


def _bones(build: float) -> Iterator[tuple[Tube, int]]:
    def both_sides(z: Any, y: Any, x: Any) -> NDArray[np.float64]:
        left = np.stack(np.broadcast_arrays(z, y, x), -1).reshape(-1, 3)
        return np.concatenate([0.5 * np.array([0, 0, 1]) + left * (1, 1, s) for s in (-1, 1)])

    for first, last, radius, density in _RIB_PARTS:
        angle = np.linspace(first, last, round((last - first) * 60))
        height = np.linspace(0.1, 0.84, 10)[:, None] + 0.1 * angle
        height -= 0.04 * np.sin(np.minimum(angle * 2.6, np.pi))
        for edge in (-1, 1):  # a rib is flat, and densest along its two edges
            z = height + edge * 0.008
            cage = _cage(z + 0.012, build)
            x = (0.1 + 0.265 * cage) * np.sin(angle) ** 0.72
            yield (both_sides(z, 0.54 + (0.024 + 0.222 * cage) * np.cos(angle), x), radius), density

    along = np.linspace(0, 1, 70)
    collarbone = 0.235 - 0.1 * along + 0.012 * np.sin(along * 2 * np.pi)
    yield (both_sides(collarbone, 0.35 + 0.1 * along, 0.045 + 0.36 * along), 4.2), 600
    blade = (0.2 + 0.27 * along, 0.66 + 0.04 * along, build * (0.42 - 0.075 * along**0.6))
    yield (both_sides(*blade), 2.6), _BONE // 2


def _voxels(points: NDArray[np.float64], radius: float) -> tuple[NDArray[np.intp], Floats]:
    """The numbers of the voxels that balls round `points` touch, and how much of each they fill."""
    reach = round(radius + 0.5)
    places = (points * _SHAPE).astype(np.float32)
    places = places[((places >= reach) & (places < np.array(_SHAPE) - reach - 1)).all(1)]
    corners = places.astype(np.intp)
    steps = np.arange(1 - reach, reach + 1)
    z, y, x = ((steps - (places - corners).T[..., None]) ** 2).astype(np.float32)
    distance = np.sqrt(z[:, :, None, None] + y[:, None, :, None] + x[:, None, None, :])
    cover = (radius + 0.5 - distance).reshape(len(places), -1)
    offsets = ((steps[:, None, None] * SIZE + steps[:, None]) * SIZE + steps).ravel()
    point, offset = np.nonzero(cover > 0)
    voxels = np.ravel_multi_index(tuple(corners.T), _SHAPE)[point] + offsets[offset]
    return voxels, np.minimum(cover[point, offset], 1)


def _blend(volume: Volume, voxels: NDArray[np.intp], cover: Floats, density: int) -> None:
    values = volume.ravel()
    before = values[voxels]
    np.maximum.at(values, voxels, (before + cover * (density - before)).astype(np.int16))


def _haze(patches: int, random: Generator, build: float) -> Floats | None:
    """For each slice, coarsely: 0 in clear lung and 1 in the densest ground glass.

    It lies in both lower lungs, and runs deep enough from front to back to show on the film.
    """
    if not patches:
        return None
    shape = tuple(side // _COARSE for side in _SHAPE)
    z, y, x = np.meshgrid(
        *(np.linspace(0, 1, n, dtype=np.float32) for n in shape), sparse=True, indexing="ij"
    )
    depth = np.full(shape, -1, np.float32)  # 1 at a patch's middle and 0 at its edge
    for number, height in enumerate(random.permutation(np.linspace(0.5, 0.68, patches))):
        across = 0.5 + (-1) ** number * build * random.uniform(0.13, 0.27)
        back, reach = random.uniform(0.5, 0.6), random.uniform(0.105, 0.13)
        offset = (z - float(height)) ** 2 + ((y - back) / 2.4) ** 2 + (x - across) ** 2
        np.maximum(depth, 1 - np.sqrt(offset) / reach, out=depth)
    mottle = gaussian_filter(random.standard_normal(shape, np.float32), (0.6, 0.9, 0.6))
    mottle /= mottle.std()
    haze = (4 * depth + mottle).clip(0, 1) * (0.8 + 0.25 * mottle).clip(0, 1) * (depth > -0.1)
    by_slice = cv2.resize(haze.reshape(len(haze), -1), (haze[0].size, SLICES))
    return np.asarray(by_slice, np.float32).reshape(SLICES, *shape[1:])
