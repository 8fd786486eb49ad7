"""Writing test files from arrays."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import gdcm
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from covidviz.scans.files import File
from covidviz.scans.loader import Opened, open_files
from covidviz.scans.scan import Entry, LazyScan, Scan

Pixels = NDArray[Any]

SECRETS = {"PatientName": "Quixote^Zelda", "PatientID": "ID-778899", "StudyDate": "19870605"}


def picture(image: Pixels | Image.Image, kind: str = "PNG", **options: Any) -> bytes:
    content = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        content, kind, **options
    )
    return content.getvalue()


def zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def dataset(
    pixels: Pixels | None = None,
    *,
    photometric: str = "MONOCHROME2",
    bits: int | None = None,
    **tags: Any,
) -> Dataset:
    found = Dataset()
    found.file_meta = FileMetaDataset()
    found.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    found.SOPClassUID, found.SOPInstanceUID = uid.SecondaryCaptureImageStorage, uid.generate_uid()
    if pixels is not None:
        found.set_pixel_data(pixels, photometric, bits or pixels.itemsize * 8)
    for keyword, value in {"Modality": "DX", **SECRETS, **tags}.items():
        setattr(found, keyword, value)
    return found


def saved(found: Dataset) -> bytes:
    content = io.BytesIO()
    found.save_as(content, enforce_file_format=True)
    return content.getvalue()


def dicom(pixels: Pixels | None = None, **tags: Any) -> bytes:
    return saved(dataset(pixels, **tags))


def ct_dataset(hounsfield: Pixels, z: float = 0, **tags: Any) -> Dataset:
    stored = (hounsfield.clip(-1024) + 1024).astype(np.uint16)
    usual: dict[str, Any] = {
        "Modality": "CT",
        "SeriesInstanceUID": "1.2.3",
        "RescaleSlope": 1,
        "RescaleIntercept": -1024,
    }
    place: dict[str, Any] = {
        "ImagePositionPatient": [0, 0, z],
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
    }
    return dataset(stored, bits=12, **usual | place | tags)


def ct_dicom(hounsfield: Pixels, z: float = 0, **tags: Any) -> bytes:
    return saved(ct_dataset(hounsfield, z, **tags))


def encapsulated(found: Dataset, syntax: uid.UID, stream: bytes) -> bytes:
    found.file_meta.TransferSyntaxUID = syntax
    found.PixelData = encapsulate([stream])
    found["PixelData"].VR, found["PixelData"].is_undefined_length = "OB", True
    content = io.BytesIO()
    found.save_as(content, enforce_file_format=True, implicit_vr=False, little_endian=True)
    return content.getvalue()


def baseline_jpeg(pixels: Pixels) -> bytes:
    return encapsulated(dataset(pixels), uid.JPEGBaseline8Bit, picture(pixels, "JPEG", quality=95))


def transcoded(content: bytes, syntax: uid.UID, folder: Path) -> bytes:
    """For the syntaxes that pydicom can't write."""
    (path := folder / "transcoded").write_bytes(content)
    reader, change, writer = (
        gdcm.ImageReader(),
        gdcm.ImageChangeTransferSyntax(),
        gdcm.ImageWriter(),
    )
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.GetTSType(syntax)))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    return path.read_bytes()


def opened(files: Mapping[str, bytes]) -> Opened:
    return open_files([File.in_memory(name, content) for name, content in files.items()])


def entry(content: bytes, name: str = "scan") -> Entry:
    (found,) = opened({name: content}).entries
    return found


def load(content: bytes) -> Scan:
    found = entry(content)
    assert isinstance(found, LazyScan)
    return found.load()


RESAVED = {
    "jpeg": lambda x: picture(x, "JPEG", quality=92),
    "3,000 px": lambda x: picture(
        cv2.resize(x, (3000, 3000), interpolation=cv2.INTER_CUBIC), "BMP"
    ),
    "white margins": lambda x: picture(np.pad(x, ((50, 80), (200, 150)), constant_values=255)),
    "black margins": lambda x: picture(np.pad(x, ((50, 80), (200, 150)))),
    "negative": lambda x: picture(255 - x),
    "dicom": lambda x: dicom(x.astype(np.uint16) * 16, bits=12, Modality="OT"),
}
