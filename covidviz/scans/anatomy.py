"""Which way a chest lies in a volume whose file doesn't say, from the shape of its lungs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from covidviz.scans.turns import Turn
from covidviz.scans.windows import AIR

_COARSE = (40, 96, 96)
_CLEAR_SIGN = 0.06  # a weaker sign leaves an axis as it is stored
_BONE = 150


def turn_by_anatomy(stored: NDArray[Any], assumed: Turn, *, in_plane: bool) -> Turn:
    """`assumed`, corrected where the chest clearly lies otherwise. Its slice axis is kept.

    `stored` has Hounsfield values or 8-bit grey. Without `in_plane`, only the order of the slices
    is in doubt.
    """
    volume = assumed.apply(stored)
    steps = [max(1, size // coarse) for size, coarse in zip(volume.shape, _COARSE, strict=True)]
    coarse = volume[:: steps[0], :: steps[1], :: steps[2]]
    lungs = np.argwhere(_lungs(coarse)).T * np.array(steps)[:, None]
    if len(coarse) < 8 or lungs.shape[1] < 0.01 * coarse.size:
        return assumed
    bones = np.argwhere((coarse > _BONE) & (coarse.itemsize > 1)).T * np.array(steps)[:, None]
    order = [0, 1, 2]
    if in_plane and lungs[1].std() > lungs[2].std():  # two lungs are wider than they are deep
        order = [0, 2, 1]
    signs = _signs(lungs[order], bones[order])[: 3 if in_plane else 1]
    flipped = {order[axis] for axis in assumed.flipped}
    flipped ^= {axis for axis, sign in enumerate(signs) if sign < -_CLEAR_SIGN}
    return Turn(tuple(assumed.axes[axis] for axis in order), tuple(sorted(flipped)))


def _lungs(volume: NDArray[Any]) -> NDArray[Any]:
    """The large bodies of air inside the patient."""
    air, tissue = np.percentile(volume, [5, 90])
    solid = volume > (max(air, AIR) + tissue) / 2
    square = np.ones((1, 3, 3), bool)
    body = ndimage.binary_opening(solid, square)  # which drops the table
    inside = np.array([ndimage.binary_fill_holes(one) for one in body]) & ~solid
    regions, _ = ndimage.label(ndimage.binary_opening(inside, square))
    sizes = np.bincount(regions.ravel())
    sizes[0] = 0
    return (sizes > sizes.max() / 5)[regions]


def _signs(lungs: NDArray[Any], bones: NDArray[Any]) -> tuple[float, float, float]:
    """From (3, n) points: positive if slices run to the feet, rows back and columns left."""
    low, high = np.percentile(lungs, [1, 99], axis=1, keepdims=True)
    (down, back, left), bones = ((2 * x - low - high) / (high - low + 1) for x in (lungs, bones))
    outwards = np.abs(left)

    # Lungs widen towards their bases.
    to_feet = _mean((down - down.mean()) * outwards) / (down.std() * outwards.std() + 1e-9)
    lower = down * to_feet > 0
    # There the heart pushes them backwards, and the spine is the most bone in the midline.
    spine = bones[1, (np.abs(bones) < [[1], [1], [0.2]]).all(0)]
    to_back = _mean(back[lower & (outwards > 0.15) & (outwards < 0.5)]) + _mean(spine)
    # In front, the heart takes more from the left lung.
    to_left = -_mean(left[lower & (back * to_back < 0) & (outwards < 0.6)])
    return to_feet, to_back, to_left


def _mean(values: NDArray[Any]) -> float:
    return float(values.sum() / max(1, len(values)))
