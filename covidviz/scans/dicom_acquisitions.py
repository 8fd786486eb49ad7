"""Keeping patients, studies and acquisitions apart, even where an anonymiser spoilt their ids."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from pydicom import Dataset

from covidviz.scans import dicom_header as header
from covidviz.scans.dicom_geometry import Plane
from covidviz.scans.numbered import natural_order
from covidviz.scans.scan import FEWEST_SLICES, LazyScan

_PATIENT = ("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "StudyDate")
_RECONSTRUCTION = ("Modality", "Rows", "Columns", "ConvolutionKernel")
# Any of these may change within one pass over the body, so they only part slices that overlap.
_PASS = (
    *("SeriesNumber", "FrameOfReferenceUID", "AcquisitionNumber", "TemporalPositionIdentifier"),
    *("ImageType", "SliceThickness", "ContrastBolusAgent"),
)
_PASS_OF_FRAME = ("StackID", "TemporalPositionIndex", "FrameAcquisitionNumber")


@dataclass(frozen=True)
class Belonging:
    """What a slice's header says of where it belongs, as hashes that mean nothing elsewhere."""

    kind: int  # the patient, and how the image was made
    study: int
    series: int
    image: int | None
    passes: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Frame:
    """One image and the little that is kept of its header."""

    scan: LazyScan
    file: str
    belonging: Belonging | None  # None for an image that stands alone
    plane: Plane
    height: float | None  # rounded, to tell which slices are at one place
    number: int
    accessory: str | None
    objection: str | None

    @property
    def folder(self) -> PurePath:
        """Where its file lies."""
        return PurePath(self.file).parent


def belonging_of(
    dataset: Dataset, frame: int, file: str, plane: Plane, objection: str | None
) -> Belonging:
    """What a frame shares with the other slices of its acquisition."""
    folder = PurePath(file).parent
    made = objection or (*plane.directions.round(2).flat, *np.round(plane.spacing or (), 3))
    whole = header.frame_count(dataset) > 1 and (dataset.get("ConcatenationUID") or file)
    content = header.frame_attributes(dataset, frame, "FrameContentSequence")
    passes = [header.code(dataset, keyword) for keyword in _PASS]
    passes += (header.code(content, keyword) for keyword in _PASS_OF_FRAME)
    image = header.code(dataset, "SOPInstanceUID")
    return Belonging(
        hash((made, whole, *(header.code(dataset, key) for key in _PATIENT + _RECONSTRUCTION))),
        hash(header.code(dataset, "StudyInstanceUID")),
        hash(header.code(dataset, "SeriesInstanceUID") or (folder, passes[0])),
        hash((image, frame)) if image else None,
        tuple(map(hash, passes)),
    )


def acquisitions(frames: Sequence[Frame]) -> list[list[Frame]]:
    """The frames by acquisition, each from the head down. Ask `is_mixed` of each."""
    ids = {frame: frame.belonging for frame in frames if frame.belonging}
    found = [[frame] for frame in frames if frame not in ids]

    def take(groups: Iterable[list[Frame]], accept: Callable[[list[Frame]], bool]) -> list[Frame]:
        left: list[Frame] = []
        for group in groups:
            if accept(group):
                found.extend(map(_head_first, _passes(group, ids)))
            else:
                left += group
        return left

    def copy(frame: Frame) -> Hashable:
        return (ids[frame], frame.folder, frame.height, frame.number) if ids[frame].image else frame

    lone = [copies[0] for copies in _by(ids, copy)]
    lone = take(_by(lone, lambda x: (ids[x].kind, ids[x].study, ids[x].series)), _several)
    # Some anonymisers give each slice a series id of its own, and some a study id as well.
    lone = take(_by(lone, lambda x: (ids[x].kind, ids[x].study)), _spread_out)
    lone = take(_by(lone, lambda x: (ids[x].kind, x.folder)), _evenly_spaced)
    return found + [[frame] for frame in lone]


def is_mixed(stack: Sequence[Frame]) -> bool:
    """Whether it still holds several acquisitions, which nothing in the headers tells apart."""
    places = _places(stack)
    return 1 < len(set(places)) < len(places)


def _by(frames: Iterable[Frame], key: Callable[[Frame], Hashable]) -> list[list[Frame]]:
    groups = defaultdict(list)
    for frame in frames:
        groups[key(frame)].append(frame)
    return list(groups.values())


def _several(frames: list[Frame]) -> bool:
    return len(frames) > 1


def _spread_out(frames: list[Frame]) -> bool:
    return len(set(_places(frames))) >= FEWEST_SLICES


def _evenly_spaced(frames: list[Frame]) -> bool:
    if not _is_placed(frames) or len(frames) < FEWEST_SLICES:
        return False
    steps = np.diff(sorted(_places(frames)))
    return bool(np.ptp(steps) < 0.05 * steps.mean())


def _is_placed(frames: Sequence[Frame]) -> bool:
    heights = {frame.height for frame in frames}
    return None not in heights and len(heights) > 1


def _places(frames: Sequence[Frame]) -> list[float]:
    """Rising towards the feet: positions if the frames have true ones, and else their numbers."""
    placed = _is_placed(frames)
    return [-(frame.height or 0) if placed else frame.number for frame in frames]


def _head_first(frames: list[Frame]) -> list[Frame]:
    place = dict(zip(frames, _places(frames), strict=True))
    return sorted(frames, key=lambda frame: (place[frame], natural_order(frame.file)))


def _passes(series: list[Frame], ids: dict[Frame, Belonging]) -> list[list[Frame]]:
    series = sorted(series, key=lambda frame: (frame.number, natural_order(frame.file)))
    place = dict(zip(series, _places(series), strict=True))
    stacks = _by(series, lambda frame: frame.folder)
    numbers = [frame.number for frame in series if frame.number]
    if len(set(numbers)) == len(numbers):  # then the folders may be parts of one series
        stacks = _chained(stacks, place)
    for tag in range(len(_PASS + _PASS_OF_FRAME)):
        value = {frame: ids[frame].passes[tag] for frame in series}
        stacks = [chain for x in stacks for chain in _chained(_by(x, value.__getitem__), place)]
    return [run for stack in stacks for run in _by_numbering(stack, place)]


def _chained(parts: list[list[Frame]], place: dict[Frame, float]) -> list[list[Frame]]:
    """Join each part to the one before it, unless it covers some of the same body again."""
    chains: list[list[Frame]] = []
    seen: set[float] = set()
    for part in parts:
        own = {place[frame] for frame in part}
        overlaps = len(own) > 1 and seen and min(own) < max(seen) and min(seen) < max(own)
        if not chains or overlaps or own & seen:
            chains.append([])
            seen = set()
        chains[-1] += part
        seen |= own
    return chains


def _by_numbering(stack: list[Frame], place: dict[Frame, float]) -> list[list[Frame]]:
    """Passes that only the images' numbers tell apart."""
    visits = Counter(place[frame] for frame in stack)
    if len(visits) in (1, len(stack)) or len({frame.number for frame in stack}) < len(stack):
        return [stack]
    if len(set(visits.values())) == 1:  # each place as often: in turn, or one pass after another
        at_places = _by(stack, place.__getitem__)
        return [list(run) for run in zip(*at_places, strict=True)]
    runs: list[list[Frame]] = []
    for frame in stack:
        last = [place[one] for one in runs[-1][-2:]] if runs else []
        turns_back = len(last) == 2 and (last[1] - last[0]) * (place[frame] - last[1]) < 0
        if not last or turns_back or place[frame] == last[-1]:
            runs.append([])
        runs[-1].append(frame)
    return runs
