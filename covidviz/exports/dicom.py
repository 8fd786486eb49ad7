"""A segmentation and a secondary capture for PACS.

They join the patient's study, so unlike every other export they carry its identifiers.
"""

import io
import re
import warnings
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from covidviz import __version__
from covidviz.errors import CovidvizError
from covidviz.exports.examination import Examination
from covidviz.exports.labels import LABELS, shown_labels
from covidviz.exports.pictures import annotated, outlined
from covidviz.plots.style import LUNG_OUTLINE, OPACITY_OUTLINE, ORANGE
from covidviz.scans import dicom_header as header
from covidviz.scans.scan import DicomSource, true_spacing

_MARK = "NOT FOR CLINICAL USE"
# Type 2 in the standard: they must be there, if only empty, yet anonymisers remove them.
_MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber"),
    *("StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName"),
)
_ALTERED = codes.SCT.MorphologicallyAbnormalStructure
_SEGMENTS = {
    1: (codes.SCT.AnatomicalStructure, codes.SCT.Lung, LUNG_OUTLINE),
    2: (_ALTERED, Code("RID28531", "RADLEX", "Ground-glass opacity"), OPACITY_OUTLINE),
    3: (_ALTERED, Code("RID43255", "RADLEX", "Consolidation"), ORANGE),
}

warnings.filterwarnings("ignore", module="highdicom")  # its warnings quote patients' names


def as_dicom(examination: Examination, number: int) -> dict[str, bytes]:
    """The two files, by the end of their names. The capture shows slice `number`, and no prior."""
    sources = [scan.source for scan in examination.scans if scan.source]
    if not examination.is_dicom:
        raise CovidvizError("This scan is not DICOM, so there is no study for DICOM files to join.")
    datasets = _headers(examination, sources)
    try:
        made = {
            "seg.dcm": _segmentation(examination, sources, datasets),
            "capture.dcm": _capture(examination, number, datasets[0]),
        }
        return {name: _saved(dataset) for name, dataset in made.items()}
    except (AttributeError, KeyError, TypeError, ValueError):  # their text may quote the header
        raise CovidvizError(
            "The DICOM header lacks, or holds wrongly, something that a segmentation must refer "
            "to, such as the slices' positions. Export the study again from its PACS."
        ) from None


def _headers(examination: Examination, sources: list[DicomSource]) -> list[Dataset]:
    """One for each file, with what anonymisers have taken out made up for."""
    files = dict.fromkeys(source.file for source in sources)
    datasets = [header.read_dataset(file, pixels=False) for file in files]
    spare: dict[str, Any] = dict.fromkeys(_MAY_BE_EMPTY, "")
    spare |= {"StudyInstanceUID": hd.UID(), "SeriesInstanceUID": hd.UID()}
    if "ImagePositionPatient" in datasets[0]:
        geometry = examination.geometry
        step = np.median(np.diff(geometry.positions)) if geometry and geometry.positions[1:] else 1
        spare |= {"FrameOfReferenceUID": hd.UID(), "SliceThickness": f"{step:.4g}"}
    for dataset in datasets:
        for name, value in spare.items():
            setattr(dataset, name, dataset.get(name) or value)
        dataset.SOPInstanceUID = dataset.get("SOPInstanceUID") or hd.UID()
        _drop_invalid(dataset)
    return datasets


def _drop_invalid(dataset: Dataset) -> None:
    """Values that break the standard in ways often met, and that would be copied."""
    if dataset.PatientSex not in ("M", "F", "O"):
        dataset.PatientSex = ""
    if not re.fullmatch(r"\d{3}[DWMY]", header.code(dataset, "PatientAge")):
        dataset.pop("PatientAge", None)
    if true_spacing(header.numbers(dataset, "PixelSpacing", 2)) is None:
        dataset.pop("PixelSpacing", None)


def _identity(series_number: int) -> dict[str, Any]:
    return {
        "series_instance_uid": hd.UID(),
        "series_number": series_number,
        "sop_instance_uid": hd.UID(),
        "instance_number": 1,
        "manufacturer": "covidviz",
        "manufacturer_model_name": "covidviz",
        "software_versions": __version__,
        "device_serial_number": "none",
    }


def _segmentation(
    examination: Examination, sources: list[DicomSource], datasets: list[Dataset]
) -> Dataset:
    shown = shown_labels(examination)
    stored = np.stack([source.turn.undo(x) for source, x in zip(sources, shown, strict=True)])
    if (frames := header.frame_count(datasets[0])) > 1:
        by_frame = np.zeros((frames, *stored.shape[1:]), np.uint8)
        by_frame[[source.frame for source in sources]] = stored
        stored = by_frame
    algorithm = hd.AlgorithmIdentificationSequence(
        name="covidviz", version=__version__, family=codes.cid7162.ArtificialIntelligence
    )
    segments = [
        hd.seg.SegmentDescription(
            segment_number=label,
            segment_label=LABELS[label],
            segmented_property_category=category,
            segmented_property_type=kind,
            algorithm_type=hd.seg.SegmentAlgorithmTypeValues.AUTOMATIC,
            algorithm_identification=algorithm,
            display_color=hd.color.CIELabColor.from_string(colour),
        )
        for label, (category, kind, colour) in _SEGMENTS.items()
        if label == 1 or examination.whole.modality == "ct"
    ]
    segmentation = hd.seg.Segmentation(
        source_images=datasets,
        pixel_array=stored,
        segmentation_type=hd.seg.SegmentationTypeValues.BINARY,
        segment_descriptions=segments,
        series_description=f"covidviz outlines, {_MARK}",
        content_label="COVIDVIZ",
        content_description=_MARK,
        **_identity(9901),
    )
    if "FrameOfReferenceUID" not in segmentation:  # a film, for which the standard asks this
        segmentation.PatientOrientation = datasets[0].get("PatientOrientation", "")
    return segmentation


def _capture(examination: Examination, number: int, source: Dataset) -> Dataset:
    capture = hd.sc.SCImage(
        pixel_array=np.asarray(annotated(outlined(examination, number), examination, None)),
        photometric_interpretation=hd.PhotometricInterpretationValues.RGB,
        bits_allocated=8,
        coordinate_system=hd.CoordinateSystemNames.PATIENT,
        patient_orientation=("L", "P" if examination.whole.modality == "ct" else "F"),
        study_instance_uid=source.StudyInstanceUID,
        series_description=f"covidviz reading, {_MARK}",
        specific_character_set=source.get("SpecificCharacterSet"),
        **_identity(9902),
    )
    capture.copy_patient_and_study_information(source)
    capture.ConversionType = "WSD"  # made at a workstation
    capture.BodyPartExamined = "CHEST"
    capture.ImageComments = _MARK
    return capture


def _saved(dataset: Dataset) -> bytes:
    content = io.BytesIO()
    dataset.save_as(content, enforce_file_format=True)
    return content.getvalue()
