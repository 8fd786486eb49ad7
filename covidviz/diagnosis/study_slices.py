"""Decoding and framing a study's slices, in a thread that runs ahead of the models."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from covidviz.diagnosis.inspection import frame_slice, is_negative
from covidviz.diagnosis.result import Diagnosis
from covidviz.errors import CovidvizError
from covidviz.scans.framing import Box, box_around, content_box, to_square
from covidviz.scans.scan import Scan, Series

_SAMPLES = 15
_POLARITY_SAMPLES = 5


@dataclass(frozen=True)
class Watcher:
    """Hears of each slice, by its number, while the study is still being read."""

    loaded: Callable[[int, Scan], None] = lambda number, scan: None  # from another thread
    read: Callable[[int, Diagnosis], None] = lambda number, found: None


def spread(total: int, count: int) -> list[int]:
    """Up to `count` numbers below `total`, evenly apart."""
    return np.unique((np.arange(count) + 0.5) * total // count).astype(int).tolist()


@dataclass(frozen=True, eq=False)
class Framed:
    """A study on its way in. One box and one polarity serve all its slices."""

    box: Box
    samples: dict[int, Scan]  # from one end to the other
    get: Callable[[int], Diagnosis]  # a slice, not yet read. It waits until that is decoded
    order: list[int]  # in which they are decoded


@contextmanager
def framed(series: Series, watcher: Watcher) -> Iterator[Framed]:
    """The samples come first, and then the rest from the middle outwards, as a reader scrolls."""
    count = len(series.slices)

    def from_middle(number: int) -> int:
        return abs(number - count // 2)

    def load(number: int) -> Scan:
        scan = series.slices[number].load()
        watcher.loaded(number, scan)
        return scan

    samples = {}
    for number in sorted(spread(count, _SAMPLES), key=from_middle):
        with suppress(CovidvizError):  # it is named when its turn comes
            samples[number] = load(number)
    samples = dict(sorted(samples.items())) or {count // 2: load(count // 2)}
    box, inverted = _box_and_polarity([*samples.values()])

    def frame(number: int) -> Diagnosis:
        name = series.slices[number].name
        try:
            scan = samples.get(number) or load(number)
        except CovidvizError as error:
            return Diagnosis(name, "error", str(error))
        inspection = frame_slice(scan, box, inverted=inverted)
        notes = scan.notes + inspection.notes
        return Diagnosis(name, "refused", notes=notes, inspection=inspection)

    order = sorted(range(count), key=lambda number: (number not in samples, from_middle(number)))
    decoder = ThreadPoolExecutor(1)
    try:
        coming = {number: decoder.submit(frame, number) for number in order}
        yield Framed(box, samples, lambda number: coming[number].result(), order)
    finally:
        decoder.shutdown(cancel_futures=True)


def _box_and_polarity(samples: list[Scan]) -> tuple[Box, bool]:
    box = box_around(content_box(scan.pixels) for scan in samples)
    asked = [samples[number] for number in spread(len(samples), _POLARITY_SAMPLES)]
    negatives = sum(is_negative(scan, to_square(scan.pixels, box)) for scan in asked)
    return box, negatives > len(asked) / 2
