"""DICOM pixels: rescale or modality LUT, then window or VOI LUT, then MONOCHROME1."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi

from covidviz.errors import CovidvizError
from covidviz.scans import dicom_header as header
from covidviz.scans.dicom_decoding import decode_frame
from covidviz.scans.files import decoding
from covidviz.scans.scan import Grey, Mask, Scan
from covidviz.scans.windows import (
    AIR,
    apply_window,
    as_hounsfield,
    holds_air,
    quantise,
    stretch,
    to_grey,
)


def read_frame(name: str, dataset: Dataset, frame: int = 0) -> Scan:
    with decoding("DICOM file"):
        if not any(key in dataset for key in ("PixelData", "FloatPixelData")):
            what = header.accessory(dataset)
            raise CovidvizError(
                f"This is {what}. It holds no image."
                if what
                else "This DICOM file has no pixels. It may have been cut short."
            )
        stored = decode_frame(dataset, frame)
        if stored.min() == stored.max():
            raise CovidvizError("This DICOM image is blank: every pixel has the same value.")
        modality, objection = header.stated_modality(dataset), header.objection(dataset)
        if header.code(dataset, "PhotometricInterpretation") == "PALETTE COLOR":
            stored = apply_color_lut(stored, dataset)
        if stored.ndim == 3:
            grey = cv2.cvtColor(stored[..., :3].astype(np.float32), cv2.COLOR_RGB2GRAY).round()
            return Scan(name, to_grey(grey), modality=modality, objection=objection)

        if modality == "ct":
            stored = _standard_view(stored, header.directions(dataset, frame))
        padding = _padding(stored, dataset)
        scaling = header.frame_attributes(dataset, frame, "PixelValueTransformationSequence")
        values = apply_modality_lut(stored, scaling)
        # A CT saved as a screenshot is already windowed, and has no Hounsfield values.
        if (modality == "ct" or header.code(scaling, "RescaleType") == "HU") and holds_air(values):
            hounsfield = as_hounsfield(np.where(padding, AIR, values))
            return Scan(name, apply_window(hounsfield), hounsfield, "ct", objection)
        return Scan(name, _display(values, padding, dataset, frame), None, modality, objection)


def _standard_view(stored: NDArray[Any], plane: NDArray[Any] | None) -> NDArray[Any]:
    """The patient's left on the right and the spine at the bottom, however they lay."""
    if plane is None:
        return stored
    across, down = plane
    if abs(across[1]) > abs(across[0]) and abs(down[0]) > abs(down[1]):
        stored, across, down = stored.T, down, across
    return np.ascontiguousarray(stored[:: -1 if down[1] < 0 else 1, :: -1 if across[0] < 0 else 1])


def _padding(stored: NDArray[Any], dataset: Dataset) -> Mask:
    """Pixels outside the scanner's field."""
    ends = []
    for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit"):
        if (value := dataset.get(keyword)) is not None:
            # Writers often give a negative value as an unsigned one. The cast wraps it back.
            ends.append(np.array(value).astype(stored.dtype))
    if not ends:
        return np.zeros(stored.shape, bool)
    return np.asarray((stored >= min(ends)) & (stored <= max(ends)))


def _display(values: NDArray[Any], padding: Mask, dataset: Dataset, frame: int) -> Grey:
    voi = header.frame_attributes(dataset, frame, "FrameVOILUTSequence")
    if voi.get("VOILUTSequence"):
        looked_up = apply_voi(values.astype(np.int32), voi)
        grey = quantise(looked_up, 0, 2 ** voi.VOILUTSequence[0].LUTDescriptor[2])
    elif voi.get("WindowWidth") and voi.get("WindowCenter") is not None:
        level, width = (float(np.ravel(x)[0]) for x in (voi.WindowCenter, voi.WindowWidth))
        if header.code(voi, "VOILUTFunction") == "SIGMOID":
            grey = stretch(np.tanh(2 * (values - level) / width), -1, 1)
        else:
            grey = quantise(values, level - width / 2, width)
        if grey.min() == grey.max():
            raise CovidvizError("This DICOM image is blank in the window that its header names.")
    else:
        grey = np.zeros(values.shape, np.uint8)
        grey[~padding] = to_grey(values[~padding])
    if header.code(dataset, "PhotometricInterpretation") == "MONOCHROME1":
        grey = 255 - grey
    grey[padding] = 0
    return grey
