"""One pass over a dataset's files, for what the splits and the audit need of each."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covidviz.datasets.samples import Sample
from covidviz.errors import CovidvizError
from covidviz.progress import track
from covidviz.scans.fingerprints import fingerprint
from covidviz.scans.framing import resize, to_square
from covidviz.scans.loader import load_scan, patient_key
from covidviz.scans.scan import Grey
from covidviz.storage import cached_arrays

_RING = np.pad(np.zeros((14, 14), bool), 1, constant_values=True)


@dataclass(frozen=True, eq=False)
class Survey:
    """A row for each sample."""

    faults: list[str]  # why each sample can't be read, or ""
    fingerprints: Grey  # (samples, 32)
    borders: Grey  # (samples, 60): the outermost ring of a 16 x 16 thumbnail
    patients: list[str]  # each hashed DICOM patient id, or ""


def survey(samples: Sequence[Sample]) -> Survey:
    """Decode every file once. The result is cached until one of them changes."""
    listing = repr([_state(sample.path) for sample in samples])
    name = hashlib.sha256(listing.encode()).hexdigest()
    faults, fingerprints, borders = cached_arrays("surveys", name, lambda: _look(samples))
    (patients,) = cached_arrays("patients", name, lambda: [_patients(samples)])
    return Survey(faults.tolist(), fingerprints, borders, patients.tolist())


def _patients(samples: Sequence[Sample]) -> np.ndarray:
    return np.array([patient_key(s.path) or "" for s in track(samples, "Reading patient ids")])


def _state(path: Path) -> tuple[object, ...]:
    if not path.is_file():
        return (path,)
    status = path.stat()
    return path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _look(samples: Sequence[Sample]) -> list[np.ndarray]:
    faults = [""] * len(samples)
    fingerprints = np.zeros((len(samples), 32), np.uint8)
    borders = np.zeros((len(samples), _RING.sum()), np.uint8)
    for number, sample in enumerate(track(samples, "Reading the dataset")):
        try:
            square = to_square(load_scan(sample.path).pixels)
        except CovidvizError as error:
            faults[number] = str(error)
        else:
            fingerprints[number] = fingerprint(square)
            borders[number] = resize(square, 16, 16)[_RING]
    return [np.array(faults), fingerprints, borders]
