"""A scan or study together with its diagnosis: what the viewer shows and the exports speak of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.prior import counterparts, places_along_lungs
from covidviz.diagnosis.result import Diagnosis
from covidviz.diagnosis.study import without_slices
from covidviz.scans.scan import Entry, Geometry, LazyScan, Series


@dataclass(frozen=True)
class Examination:
    """A film or a single CT slice counts as a stack of one."""

    entry: Entry
    whole: Diagnosis  # with no slice left out
    left_out: frozenset[int] = frozenset()

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The figures to give."""
        return without_slices(self.whole, self.left_out) if self.left_out else self.whole

    @property
    def scans(self) -> tuple[LazyScan, ...]:
        return self.entry.slices if isinstance(self.entry, Series) else (self.entry,)

    @property
    def slices(self) -> tuple[Diagnosis, ...]:
        return self.whole.slices or (self.whole,)

    @property
    def geometry(self) -> Geometry | None:
        return self.entry.geometry if isinstance(self.entry, Series) else None

    @property
    def is_dicom(self) -> bool:
        return all(scan.source for scan in self.scans)

    @property
    def opening_slice(self) -> int:
        return self.diagnosis.opening_slice if self.whole.slices else 0

    @cached_property
    def places(self) -> np.ndarray:
        return places_along_lungs(self.whole, self.geometry)

    def counterparts(self, other: "Examination") -> list[int]:
        """For each slice, the one of `other` at the same place along the lungs."""
        return counterparts(self.places, other.places)

    def nearest_scored(self, number: int) -> tuple[int, Inspection]:
        """That slice and its inspection or, if it shows no lung, the nearest that does."""
        scored = {n: x.inspection for n, x in enumerate(self.slices) if x.reading and x.inspection}
        nearest = min(scored, key=lambda other: abs(other - number))
        return nearest, scored[nearest]
