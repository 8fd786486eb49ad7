"""The connected pieces of a stack of masks.

They are found in each slice and then joined, as numbering every voxel takes 200 MB a 1,000 slices.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from covidviz.scans.scan import Mask

Sizes = NDArray[np.float64]


def _parts(mask: Mask) -> tuple[int, NDArray[np.int32]]:
    """How many numbers a slice's parts take, and each pixel's. The background is 0."""
    count, numbers = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
    return count, np.asarray(numbers)


class Pieces:
    """Voxels that share a face are of one piece. A slice's background is a piece of no size."""

    def __init__(self, masks: Sequence[Mask], pixel_volumes: Sizes) -> None:
        from scipy.sparse import coo_array, csgraph  # slow to import, and a film needs none of it

        self._masks, self._firsts = masks, [0]  # the number of each slice's first part
        sizes, links = [], [np.empty((2, 0), np.int64)]
        above = np.zeros(masks[0].shape, np.int64)
        for mask, volume in zip(masks, pixel_volumes, strict=True):
            count, parts = _parts(mask)
            sizes.append(np.bincount(parts[mask], minlength=count) * volume)
            touching = mask & (above > 0)
            upper, lower = np.divmod(np.unique(above[touching] * count + parts[touching]), count)
            links.append(np.stack([upper, lower + self._firsts[-1]]))
            above = (parts + np.int64(self._firsts[-1])) * mask
            self._firsts.append(self._firsts[-1] + count)

        ends = np.hstack(links)
        graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(self._firsts[-1],) * 2)
        self._of_part = csgraph.connected_components(graph, directed=False)[1]
        self.sizes = np.bincount(self._of_part, np.concatenate(sizes)).astype(float)

    def _by_slice(self) -> list[NDArray[np.int32]]:
        return np.split(self._of_part, self._firsts[1:-1])

    @property
    def depths(self) -> NDArray[np.int64]:
        """Through how many slices each piece runs."""
        return np.bincount(np.concatenate([*map(np.unique, self._by_slice())]))

    def only(self, kept: Mask) -> list[Mask]:
        """The masks with just the `kept` pieces. One that loses nothing is not copied."""
        return [
            mask if kept[pieces[1:]].all() else kept[pieces][_parts(mask)[1]]
            for mask, pieces in zip(self._masks, self._by_slice(), strict=True)
        ]
