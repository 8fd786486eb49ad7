"""Writing test files from arrays."""

import io
import zipfile

import cv2
import gdcm
import numpy as np
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from covidviz.scans.files import File
from covidviz.scans.loader import open_files

SECRETS = {"PatientName": "Quixote^Zelda", "PatientID": "ID-778899", "StudyDate": "19870605"}


def picture(image, kind="PNG", **options):
    content = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        content, kind, **options
    )
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def dataset(pixels=None, *, photometric="MONOCHROME2", bits=None, **tags):
    found = Dataset()
    found.file_meta = FileMetaDataset()
    found.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    found.SOPClassUID, found.SOPInstanceUID = uid.SecondaryCaptureImageStorage, uid.generate_uid()
    if pixels is not None:
        found.set_pixel_data(pixels, photometric, bits or pixels.itemsize * 8)
    found.update({"Modality": "DX", **SECRETS, **tags})
    return found


def saved(found):
    content = io.BytesIO()
    found.save_as(content, enforce_file_format=True)
    return content.getvalue()


def dicom(pixels=None, **tags):
    return saved(dataset(pixels, **tags))


def ct_dataset(hounsfield, z=0, **tags):
    stored = (hounsfield.clip(-1024) + 1024).astype(np.uint16)
    usual = {
        "Modality": "CT",
        "SeriesInstanceUID": "1.2.3",
        "RescaleSlope": 1,
        "RescaleIntercept": -1024,
    }
    place = {"ImagePositionPatient": [0, 0, z], "ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}
    return dataset(stored, bits=12, **usual | place | tags)


def ct_dicom(hounsfield, z=0, **tags):
    return saved(ct_dataset(hounsfield, z, **tags))


def encapsulated(found, syntax, stream):
    found.file_meta.TransferSyntaxUID = syntax
    found.PixelData = encapsulate([stream])
    found["PixelData"].VR, found["PixelData"].is_undefined_length = "OB", True
    content = io.BytesIO()
    found.save_as(content, enforce_file_format=True, implicit_vr=False, little_endian=True)
    return content.getvalue()


def baseline_jpeg(pixels):
    return encapsulated(dataset(pixels), uid.JPEGBaseline8Bit, picture(pixels, "JPEG", quality=95))


def transcoded(content, syntax, folder):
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


def opened(files):
    return open_files([File.in_memory(name, content) for name, content in files.items()])


def entry(content, name="scan"):
    (found,) = opened({name: content}).entries
    return found


def load(content):
    return entry(content).load()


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
