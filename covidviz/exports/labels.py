"""The lungs and their opacity as labels on the scan's own pixels, and as a NIfTI file."""

import gzip
from dataclasses import replace

import cv2
import nibabel
import numpy as np

from covidviz.diagnosis.result import Diagnosis
from covidviz.exports.examination import Examination
from covidviz.scans import dicom_header as header
from covidviz.scans.dicom_geometry import plane_of, stack_geometry
from covidviz.scans.scan import LPS_TO_RAS, DicomSource, Grey, Grid, Mask, Scan, Series
from covidviz.scans.turns import Turn

LABELS = {1: "Lung", 2: "Ground glass", 3: "Consolidation"}
UNEVEN_NOTE = (
    "The slices are unevenly spaced, which NIfTI can't say. The labels have one plane for each "
    "slice, at their mean step."
)


def shown_labels(examination: Examination) -> Grey:
    """(slice, row, column) as the viewer shows them. A slice that was left out is all 0."""
    found = examination.diagnosis
    slices = found.slices or (found,)
    labels = np.zeros((len(slices), *_any_scan(examination).pixels.shape), np.uint8)
    for plane, one in zip(labels, slices, strict=True):
        _label(plane, one)
    return labels


def _label(plane: Grey, one: Diagnosis) -> None:
    if one.inspection is None or (one.zones is None and not one.reading):
        return
    inside = plane[one.inspection.box]

    def fine(mask: Mask) -> Mask:
        return np.asarray(cv2.resize(mask.astype(np.float32), inside.shape[::-1]) > 0.5)

    # Each mask lies within the one before it.
    for label, mask in zip(
        LABELS, (one.inspection.lungs, one.opacity, one.consolidation), strict=True
    ):
        if mask is not None:
            inside[fine(mask)] = label


def as_nifti(examination: Examination) -> bytes:
    """A .nii.gz that lies over the study in any viewer. Of its header it keeps only the grid."""
    grid = _own_grid(examination)
    measured = grid is not None or _any_scan(examination).spacing is not None
    grid = grid or _picture_grid(examination)
    image = nibabel.Nifti1Image(grid.as_stored(shown_labels(examination)), grid.affine)
    image.header.set_intent("label")
    image.header.set_xyzt_units("mm" if measured else "unknown")
    meaning = ", ".join(f"{label} {name.lower()}" for label, name in LABELS.items())
    image.header["descrip"] = f"{meaning}. Not for clinical use"
    return gzip.compress(image.to_bytes(), 3)


def is_uneven(examination: Examination) -> bool:
    """Whether the slices are so unevenly spaced that NIfTI's one step misplaces some."""
    entry = examination.entry
    return isinstance(entry, Series) and entry.grid is not None and not entry.grid.even


def _any_scan(examination: Examination) -> Scan:
    return examination.scans[examination.nearest_scored(0)[0]].load()


def _own_grid(examination: Examination) -> Grid | None:
    entry = examination.entry
    if isinstance(entry, Series):
        return entry.grid
    return _slice_grid(entry.source) if entry.source else None


def _slice_grid(source: DicomSource) -> Grid | None:
    """A lone DICOM slice lies where the lowest of a stack would."""
    dataset = header.read_dataset(source.file, pixels=False)
    plane = plane_of(dataset, source.frame)
    if plane.corner is None:
        return None
    normal = np.cross(*plane.directions)
    step = normal * np.sign(normal[2]) * (header.number(dataset, "SliceThickness") or 1)
    return stack_geometry([replace(plane, corner=plane.corner + step), plane])[1]


def _picture_grid(examination: Examination) -> Grid:
    """For scans with no place in the body: by column, row and slice from the feet up."""
    down, across = _any_scan(examination).spacing or (1, 1)
    return Grid(LPS_TO_RAS @ np.diag([across, down, 1, 1]), lambda: Turn((2, 1, 0), (0,)))
