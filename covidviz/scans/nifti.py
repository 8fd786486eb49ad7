"""NIfTI volumes, turned to the standard axial view."""

import gzip
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import nibabel
import numpy as np
from nibabel import orientations
from numpy.typing import NDArray

from covidviz.errors import CovidvizError
from covidviz.scans.files import File, decoding
from covidviz.scans.limits import check_pixels, check_slices, check_unpacked
from covidviz.scans.scan import LazyScan, Scan, Series
from covidviz.scans.windows import apply_window, as_hounsfield, holds_air, stretch

# Slices run towards the feet, rows towards the back and columns towards the patient's left.
_STANDARD = orientations.axcodes2ornt(("I", "P", "L"))


def open_nifti(file: File) -> Series:
    with _image(file) as image:
        shape = (*image.shape, 1, 1)[:3]
        if math.prod(image.shape[3:]) > 1:
            raise CovidvizError("This NIfTI file holds several volumes. Export a single one.")
        turn = orientations.ornt_transform(orientations.io_orientation(image.affine), _STANDARD)
        count, height, width = (shape[axis] for axis in turn[:, 0].argsort())
        check_pixels(width, height)
        check_slices(count)
        check_unpacked(math.prod(shape) * max(2, image.get_data_dtype().itemsize))
        if not math.prod(shape):
            raise CovidvizError("This NIfTI file has no pixels.")

    @cache
    def volume() -> NDArray[Any] | CovidvizError:
        try:
            return orientations.apply_orientation(_read_volume(file, shape), turn)
        except CovidvizError as error:  # kept, or each slice would read the damaged file again
            return error

    def load(name: str, number: int) -> Scan:
        if isinstance(found := volume(), CovidvizError):
            raise CovidvizError(str(found))
        values = np.array(found[number], order="C")
        if values.dtype == np.uint8:
            return Scan(name, values)
        return Scan(name, apply_window(values), values, "ct")

    names = (f"{file.name} [slice {number + 1}]" for number in range(count))
    return Series(file.name, tuple(LazyScan(x, partial(load, x, i)) for i, x in enumerate(names)))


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


def _read_volume(file: File, shape: tuple[int, ...]) -> NDArray[Any]:
    """Hounsfield values, or else grey levels. Read by the plane, never whole in floats."""
    with _image(file) as image:
        stored = image.dataobj.reshape(shape)
        middle = np.nan_to_num(stored[:, :, shape[2] // 2])
        hounsfield = holds_air(middle)
        volume = np.empty(shape, np.int16 if hounsfield else np.uint8, order="F")
        for number in range(shape[2]):
            plane = np.nan_to_num(stored[:, :, number])
            volume[:, :, number] = (
                as_hounsfield(plane) if hounsfield else stretch(plane, middle.min(), middle.max())
            )
        return volume
