"""NIfTI volumes."""

import gzip
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray

from covidviz.errors import CovidvizError
from covidviz.scans.files import File, decoding
from covidviz.scans.scan import Series
from covidviz.scans.volumes import StoredVolume, open_volume

_MILLIMETRES = {1: 1000, 3: 0.001}  # in a metre and a micron, by the header's code

nibabel.imageglobals.logger.disabled = True  # it prints each repair that it makes to a header


def open_nifti(file: File) -> Series:
    """A .nii or .nii.gz as a series. Its voxels are read with its first slice."""

    def planes(numbers: Sequence[int]) -> Iterator[NDArray[Any]]:
        with _image(file) as image:
            stored = image.dataobj.reshape((*image.shape, 1, 1)[:3])
            yield from (stored[:, :, number] for number in numbers)

    with _image(file) as image:
        header, kind = image.header, image.get_data_dtype()
        if kind.kind not in "iuf":
            raise CovidvizError("Colour and complex NIfTI files aren't supported. Export grey.")
        unit = _MILLIMETRES.get(int(header["xyzt_units"]) % 8, 1)
        placed = header["sform_code"] or header["qform_code"]
        affine = np.diag([unit, unit, unit, 1]) @ image.affine if placed else None
        stored = StoredVolume("NIfTI file", image.shape, kind.itemsize, planes, affine)
        return open_volume(file.name, stored)


@contextmanager
def _image(file: File) -> Iterator[Any]:
    with decoding("NIfTI file"), file.open() as raw:
        zipped = raw.read(2) == b"\x1f\x8b"
        raw.seek(0)
        stream: Any = gzip.GzipFile(fileobj=raw) if zipped else raw
        head = stream.read(348)
        stream.seek(0)
        if head[344:347] == b"n+1":
            yield nibabel.Nifti1Image.from_stream(stream)
        elif head[4:7] == b"n+2":
            yield nibabel.Nifti2Image.from_stream(stream)
        else:
            raise CovidvizError("This gzip file is not a NIfTI volume. Unpack it first.")
