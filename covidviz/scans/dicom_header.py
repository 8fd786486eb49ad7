"""What a DICOM header says about its image. No name, id or date leaves it but as a hash."""

import hashlib
import warnings
import zlib
from typing import IO, Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.filereader import _read_file_meta_info, read_preamble

from covidviz.errors import CovidvizError
from covidviz.scans.files import File, decoding
from covidviz.scans.limits import check_pixels, check_slices, check_unpacked
from covidviz.scans.scan import Modality

# pydicom's warnings and log lines quote the values that they object to.
warnings.filterwarnings("ignore", module="pydicom")
pydicom.config.logger.propagate = False

_MODALITIES: dict[str, Modality] = {"CR": "cxr", "DX": "cxr", "CT": "ct"}
_OTHER_IMAGES = {
    "MR": "an MR image",
    "US": "an ultrasound image",
    "NM": "a nuclear medicine image",
    "PT": "a PET image",
    "MG": "a mammogram",
    "XA": "an angiogram",
    "RF": "a fluoroscopy image",
    "ES": "an endoscopy image",
    "XC": "a photograph",
    **dict.fromkeys(["IO", "PX"], "a dental X-ray"),
}
# Not abdomen, neck or spine: scanners often give those to a study that takes in the chest.
_OTHER_PARTS = {
    *("HEAD", "SKULL", "BRAIN", "JAW", "BREAST", "PELVIS", "HIP", "EXTREMITY", "ARM", "ELBOW"),
    *("WRIST", "HAND", "FINGER", "LEG", "FEMUR", "KNEE", "ANKLE", "FOOT", "TOE"),
}
_LATERAL_VIEWS = {"LL", "RL", "LAT", "LATERAL"}
_NOT_IMAGES = {"SR", "PR", "KO", "DOC", "REG", "SEG", "RTSTRUCT", "RTPLAN", "RTDOSE", "ECG"}
_MAX_INFLATED_BYTES = 250 * 10**6


def read_dataset(file: File, *, pixels: bool) -> Dataset:
    """The header, and with `pixels` the whole file. The limits on size are checked here."""
    with decoding("DICOM file"), file.open() as stream:
        _check_deflated(stream)
        dataset = pydicom.dcmread(stream, force=True, stop_before_pixels=not pixels)
        if "TransferSyntaxUID" not in dataset.file_meta:  # a bare dataset, as old systems write
            implicit = dataset.original_encoding[0]
            syntax = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
            dataset.file_meta.TransferSyntaxUID = syntax
        width, height = dataset.get("Columns") or 0, dataset.get("Rows") or 0
        check_pixels(width, height)
        check_slices(frame_count(dataset))
        check_unpacked(width * height * frame_count(dataset) * 2)
        return dataset


def _check_deflated(stream: IO[bytes]) -> None:
    """pydicom inflates a deflated file whole before it shows any header, so measure it first."""
    read_preamble(stream, force=True)  # type: ignore[arg-type]
    meta = _read_file_meta_info(stream)  # type: ignore[arg-type]
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
        while chunk := stream.read(2**14):
            size += len(inflater.decompress(chunk))
            if size > _MAX_INFLATED_BYTES:
                limit = _MAX_INFLATED_BYTES // 10**6
                raise CovidvizError(f"This DICOM file unpacks to more than the limit, {limit} MB.")
    stream.seek(0)


def patient_key(dataset: Dataset) -> str | None:
    """A hash of the patient's id, or None if that is empty."""
    with decoding("DICOM file"):
        patient = str(dataset.get("PatientID") or "").strip()
    return hashlib.sha256(patient.encode(errors="replace")).hexdigest()[:16] if patient else None


def frame_count(dataset: Dataset) -> int:
    """How many images the file holds."""
    return max(1, int(dataset.get("NumberOfFrames") or 1))


def code(dataset: Dataset, keyword: str) -> str:
    """A tag's text in capitals, or "" if it is missing."""
    return str(dataset.get(keyword) or "").strip().upper()


def frame_attributes(dataset: Dataset, frame: int, group: str) -> Dataset:
    """Where a frame's attributes are: enhanced files keep them in functional groups."""
    per_frame = dataset.get("PerFrameFunctionalGroupsSequence") or []
    shared = dataset.get("SharedFunctionalGroupsSequence") or []
    for holder in (*per_frame[frame : frame + 1], *shared):
        if holder.get(group):
            return holder.get(group)[0]
    return dataset


def numbers(dataset: Dataset, keyword: str, count: int | None = None) -> NDArray[Any] | None:
    """None where a tag is missing, empty or malformed, as anonymisers often leave them."""
    try:
        found = np.array(dataset.get(keyword), float).ravel()
    except (TypeError, ValueError):
        return None
    return found if len(found) == (count or len(found) or 1) and np.isfinite(found).all() else None


def number(dataset: Dataset, keyword: str) -> float | None:
    """The first of a tag's values."""
    found = numbers(dataset, keyword)
    return None if found is None else float(found[0])


def directions(dataset: Dataset, frame: int = 0) -> NDArray[Any] | None:
    """(2, 3): along a row and down a column, in the patient's left, back and head."""
    attributes = frame_attributes(dataset, frame, "PlaneOrientationSequence")
    cosines = numbers(attributes, "ImageOrientationPatient", 6)
    if cosines is None or not np.cross(cosines[:3], cosines[3:]).any():
        return None
    return cosines.reshape(2, 3)


def stated_modality(dataset: Dataset) -> Modality | None:
    """X-ray or CT, if the header names one of them."""
    return _MODALITIES.get(code(dataset, "Modality"))


def accessory(dataset: Dataset) -> str | None:
    """What the file is, if it is one of those that come along with a study."""
    image_type = code(dataset, "ImageType")
    if dataset.file_meta.get("MediaStorageSOPClassUID") == uid.MediaStorageDirectoryStorage:
        return "a DICOMDIR index"
    if "LOCALIZER" in image_type:
        return "a scout view"
    if code(dataset, "Modality") in _NOT_IMAGES or "DOSE" in image_type:
        return "a report or other DICOM file without a scan"
    return None


def objection(dataset: Dataset) -> str | None:
    """What the header shows the image to be, if that is no frontal or axial chest scan."""
    modality, part = code(dataset, "Modality"), code(dataset, "BodyPartExamined")
    if modality in _OTHER_IMAGES:
        return _OTHER_IMAGES[modality]
    if part in _OTHER_PARTS:
        return f"a scan of the {part.lower()}"
    if code(dataset, "ViewPosition") in _LATERAL_VIEWS:
        return "a lateral view"
    if found := accessory(dataset):
        return found
    if modality == "CT" and (plane := directions(dataset)) is not None:
        facing = int(np.abs(np.cross(*plane)).argmax())
        return ("a sagittal CT image", "a coronal CT image", None)[facing]
    return None
