"""A study's lungs in three dimensions: what is lung, its zones, and how much each holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from covidviz.diagnosis.pieces import Pieces, Sizes
from covidviz.scans.scan import Grey, Mask

# Thirds of the lungs' height, not lobes.
ZONES = tuple(
    f"{side}-{third}" for side in ("right", "left") for third in ("upper", "middle", "lower")
)

_LEAST_PIECE = 0.08  # of the largest. Less is gas in the gut or the throat, or the table
_JOINED = 0.15  # a piece with more than this on each side of the midline is both lungs
_CUT_END = 0.2  # of the largest section, in the first or the last slice
_CUT_SIDE = 0.1  # of the picture's height or width, along which lung meets its edge
_WIDEST_GAP = 3  # times the usual distance between slices


@dataclass(frozen=True)
class Amount:
    """How much lung and opacity a part of a study has, in the unit of its `Volumes`."""

    lung: float  # with its opacity
    ground_glass: float
    consolidation: float

    @property
    def opacity(self) -> float:
        """Ground glass and consolidation together."""
        return self.ground_glass + self.consolidation

    @property
    def share(self) -> float:
        """Of the lung, the share with opacity."""
        return self.opacity / self.lung if self.lung else 0


@dataclass(frozen=True)
class Volumes:
    """Without geometry the amounts have no unit, and only their shares mean anything."""

    in_millilitres: bool
    zones: dict[str, Amount]

    @property
    def total(self) -> Amount:
        """Of both lungs."""
        return self.side("")

    def side(self, name: str) -> Amount:
        """The "right" or the "left" lung."""
        parts = [amount for zone, amount in self.zones.items() if zone.startswith(name)]
        return Amount(
            sum(part.lung for part in parts),
            sum(part.ground_glass for part in parts),
            sum(part.consolidation for part in parts),
        )


def thicknesses(positions: Sequence[float]) -> Sizes:
    """Each slice stands for half the way to each neighbour, but not for a large gap."""
    if len(positions) < 2:
        return np.ones(len(positions))
    gaps = np.abs(np.diff(positions))
    gaps = np.pad(gaps.clip(max=_WIDEST_GAP * np.median(gaps)), 1, mode="edge")
    return (gaps[1:] + gaps[:-1]) / 2


def has_gap(positions: Sequence[float]) -> bool:
    """Whether two neighbours lie so far apart that slices must be missing."""
    gaps = np.abs(np.diff(positions))
    return bool(len(gaps) and gaps.max() > _WIDEST_GAP * np.median(gaps))


def true_lungs(marked: Sequence[Mask], pixel_volumes: Sizes) -> list[Mask]:
    """What was marked slice by slice, less the small pieces that lie apart from the lungs."""
    pieces = Pieces(marked, pixel_volumes)
    return pieces.only(pieces.sizes > _LEAST_PIECE * pieces.sizes.max())


def label_zones(lungs: Mask, squares: Sequence[Grey], pixel_volumes: Sizes) -> Grey:
    """0 outside the lungs, else 1 + the zone's place in ZONES."""
    with_lung = np.flatnonzero(lungs.any((1, 2)))
    heights = np.zeros(len(lungs))
    heights[with_lung] = pixel_volumes[with_lung]
    thirds = (3 * (heights.cumsum() - heights / 2) / heights.sum()).astype(int)
    midline = _midline(
        lungs, np.mean([squares[number].mean(0) for number in with_lung.tolist()], 0)
    )
    zones = np.zeros(lungs.shape, np.uint8)
    for number in with_lung:
        zones[number] = lungs[number] * (1 + thirds[number] + 3 * _is_left(lungs[number], midline))
    return zones


def _midline(lungs: Mask, brightness: Sizes) -> int:
    """The column with the least lung near the body's middle, which holds for one lung too."""
    tissue = brightness - brightness.min() + 1
    columns = np.arange(len(tissue))
    distance = np.abs(columns - tissue @ columns / tissue.sum()) / len(columns)
    profile = lungs.sum((0, 1))
    return int((profile / profile.max() + 40 * distance**2).argmin())


def _is_left(lungs: Mask, midline: int) -> Mask:
    """A lung may reach across the midline, so it goes whole to the side that has most of it."""
    pieces = np.asarray(cv2.connectedComponents(lungs.view(np.uint8), connectivity=4)[1], np.int32)
    beyond = np.broadcast_to(np.arange(lungs.shape[1]) > midline, lungs.shape)
    share = np.bincount(pieces.ravel(), beyond.ravel()) / np.bincount(pieces.ravel()).clip(1)
    return np.where((np.abs(share - 0.5) < 0.5 - _JOINED)[pieces], beyond, (share > 0.5)[pieces])


def cut_off_at(lungs: Mask) -> list[str]:
    """Where the lungs go on beyond the study."""
    areas = lungs.sum((1, 2))
    edges = (lungs[:, 1], lungs[:, -2], lungs[:, :, 1], lungs[:, :, -2])
    cuts = {
        "the top": areas[0] > _CUT_END * areas.max(),
        "the bottom": areas[-1] > _CUT_END * areas.max(),
        "the edge of the picture": max(edge.mean(1).max() for edge in edges) > _CUT_SIDE,
    }
    return [place for place, is_cut in cuts.items() if is_cut]
