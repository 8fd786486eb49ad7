"""Setting a scan beside an earlier one."""

import numpy as np

from covidviz.diagnosis.result import Diagnosis
from covidviz.errors import CovidvizError
from covidviz.models.families import FAMILIES, shipped_classifiers
from covidviz.scans.scan import Geometry, Modality

_LUNG_TAIL = 0.005  # of the lung at either end, so that no stray slice moves the alignment


def check_comparable(current: Diagnosis, prior: Diagnosis) -> None:
    """Scores and zones can be compared only between two films, two slices or two studies."""
    if prior.reading is None:
        raise CovidvizError(f"The prior has no reading. {prior.reason}")
    if _kind(prior) != _kind(current):
        raise CovidvizError(f"This is {_kind(current)}, and the prior is {_kind(prior)}.")


def _kind(diagnosis: Diagnosis) -> str:
    if diagnosis.modality == "cxr":
        return "an X-ray"
    return "a CT study" if diagnosis.slices else "a single CT slice"


def siamese_models(modality: Modality) -> list[str]:
    """The shipped models that can give the distance between two scans."""
    return [x for x in shipped_classifiers(modality) if FAMILIES[x].network.has_embeddings]


def places_along_lungs(diagnosis: Diagnosis, geometry: Geometry | None) -> np.ndarray:
    """Where each slice lies: 0 at the top of the lungs and 1 at their base."""
    if len(diagnosis.slices) < 2:
        return np.zeros(1)
    positions = np.array(geometry.positions if geometry else range(len(diagnosis.slices)), float)
    areas = [
        x.inspection.lungs.sum() if x.reading and x.inspection else 0 for x in diagnosis.slices
    ]
    slabs = np.gradient(positions)
    borders = positions[0] - slabs[0] / 2 + np.cumsum([0, *slabs])
    lung_above = np.cumsum([0, *(slabs * areas)])
    top, base = np.interp([_LUNG_TAIL, 1 - _LUNG_TAIL], lung_above / lung_above[-1], borders)
    return np.asarray((positions - top) / (base - top))


def counterparts(places: np.ndarray, others: np.ndarray) -> list[int]:
    """For each place along the lungs, the number of the nearest among the `others`."""
    return [int(np.abs(others - place).argmin()) for place in places]
