"""A scan or study together with its diagnosis: what the viewer shows and the exports speak of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.prior import counterparts, places_along_lungs
from covidviz.diagnosis.result import Diagnosis
from covidviz.diagnosis.study_summary import without_slices
from covidviz.exports.wording import slice_numbers
from covidviz.scans import dicom_header as header
from covidviz.scans.scan import Entry, Geometry, LazyScan, Series, scans_of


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
        """The images, from the head down."""
        return scans_of(self.entry)

    @property
    def slices(self) -> tuple[Diagnosis, ...]:
        """The diagnosis of each, whether it is left out or not."""
        return self.whole.slices or (self.whole,)

    @property
    def scored(self) -> set[int]:
        """The numbers of the slices with a reading, whether left out or not."""
        return {number for number, one in enumerate(self.slices) if one.reading}

    @property
    def geometry(self) -> Geometry | None:
        """Where the slices lie, if the files say."""
        return self.entry.geometry if isinstance(self.entry, Series) else None

    @property
    def is_dicom(self) -> bool:
        """Whether DICOM exports have a study to join."""
        return all(scan.source for scan in self.scans)

    @property
    def opening_slice(self) -> int:
        """The one to show first."""
        return self.diagnosis.opening_slice if self.whole.slices else 0

    @cached_property
    def places(self) -> np.ndarray:
        """Of each slice along the lungs: 0 at their top and 1 at their base."""
        return places_along_lungs(self.whole, self.geometry)

    def counterparts(self, other: "Examination") -> list[int]:
        """For each slice, the one of `other` at the same place along the lungs."""
        return counterparts(self.places, other.places)

    def nearest_scored(self, number: int) -> tuple[int, Inspection]:
        """That slice and its inspection or, if it shows no lung, the nearest that does."""
        nearest = min(self.scored, key=lambda other: abs(other - number))
        inspection = self.slices[nearest].inspection
        assert inspection
        return nearest, inspection


def prior_notes(current: Examination, prior: Examination) -> list[str]:
    """What the reader should know before trusting a change. They quote nothing from a header."""
    notes = [f"Prior: {note}" for note in prior.diagnosis.notes]
    if prior.left_out:
        notes.append(f"Left out of the prior: {slice_numbers(prior.left_out)}.")
    sources = [source for one in (current, prior) if (source := one.scans[0].source)]
    headers = [header.read_dataset(source.file, pixels=False) for source in sources]
    patients = [key for dataset in headers if (key := header.patient_key(dataset))]
    dates = [date for dataset in headers if (date := header.code(dataset, "StudyDate"))]
    if len({*patients}) > 1:
        notes.insert(0, "The two headers name different patients.")
    elif len(dates) > 1 and dates[1] > dates[0]:
        notes.insert(0, "By their headers, the prior is the later of the two.")
    return notes
