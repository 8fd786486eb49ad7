"""Decompressing DICOM pixel data."""

from typing import Any

from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels import pixel_array


def decode_frame(dataset: Dataset, frame: int) -> NDArray[Any]:
    return pixel_array(dataset, index=frame)
