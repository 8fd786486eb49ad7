"""DICOM pixels: rescale or modality LUT, then window or VOI LUT, then MONOCHROME1 and shutters."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels import apply_color_lut

from covidviz.errors import CovidvizError
from covidviz.scans import dicom_header as header
from covidviz.scans.dicom_decoding import decode_frame
from covidviz.scans.dicom_geometry import plane_of
from covidviz.scans.dicom_shutters import shutter_opening
from covidviz.scans.files import decoding
from covidviz.scans.hounsfield import (
    NO_SCALE,
    RECOVERED,
    is_windowed,
    stored_offset,
    without_offset,
)
from covidviz.scans.pictures import as_grey
from covidviz.scans.scan import Grey, Mask, Scan
from covidviz.scans.windows import AIR, apply_window, holds_air, quantise, stretch, to_grey


def read_frame(name: str, dataset: Dataset, frame: int = 0) -> Scan:
    """One image of a file, turned to the standard view. CT keeps its Hounsfield values."""
    with decoding("DICOM file"):
        stored = _stored_pixels(dataset, frame)
        modality, objection = header.stated_modality(dataset), header.objection(dataset)
        plane = plane_of(dataset, frame)
        scan = partial(Scan, name, objection=objection, spacing=plane.shown_spacing)
        if header.code(dataset, "PhotometricInterpretation") == "PALETTE COLOR":
            stored = apply_color_lut(stored, dataset)
        opening = shutter_opening(dataset, frame, stored.shape[:2])

        if stored.ndim == 3:
            grey, false_colour = as_grey(stored)
        else:
            padding, false_colour = _padding(stored, dataset), False
            scaling = header.frame_attributes(dataset, frame, "PixelValueTransformationSequence")
            values = _rescaled(stored, scaling, dataset)
            if modality == "ct" or header.code(scaling, "RescaleType") == "HU":
                measured = values[~padding]
                stated = header.number(scaling, "RescaleIntercept") and holds_air(measured)
                offset = 0 if stated else stored_offset(measured)
                if offset is not None:
                    hounsfield = np.where(padding, np.int16(AIR), without_offset(values, offset))
                    hounsfield = np.ascontiguousarray(plane.turn.apply(hounsfield))
                    notes = (RECOVERED,) if offset else ()
                    return scan(apply_window(hounsfield), hounsfield, "ct", notes=notes)
                if not objection and not is_windowed(measured):  # as a screenshot would be
                    raise CovidvizError(NO_SCALE)
            grey = _display(
                values, padding if opening is None else padding | ~opening, dataset, frame
            )

        if opening is not None:
            grey = grey * opening
            if modality != "ct":  # whose slices must keep their grid
                grey = grey[np.ix_(opening.any(1), opening.any(0))]
        grey = np.ascontiguousarray(plane.turn.apply(grey))
        return scan(grey, modality=modality, false_colour=false_colour)


def _stored_pixels(dataset: Dataset, frame: int) -> NDArray[Any]:
    if not any(key in dataset for key in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        what = header.accessory(dataset)
        raise CovidvizError(
            f"This is {what}. It holds no image."
            if what
            else "This DICOM file has no pixels. It may be incomplete."
        )
    stored = decode_frame(dataset, frame)
    if stored.min() == stored.max():
        raise CovidvizError("This DICOM image is blank: every pixel has the same value.")
    return stored


def _rescaled(stored: NDArray[Any], scaling: Dataset, dataset: Dataset) -> NDArray[Any]:
    if scaling.get("ModalityLUTSequence"):
        return _look_up(stored, scaling.ModalityLUTSequence[0], dataset)[0]
    slope = header.number(scaling, "RescaleSlope") or 1
    intercept = header.number(scaling, "RescaleIntercept") or 0
    return stored if (slope, intercept) == (1, 0) else stored.astype(np.float32) * slope + intercept


def _look_up(values: NDArray[Any], lut: Dataset, dataset: Dataset) -> tuple[NDArray[Any], int]:
    """A table's output and its depth in bits. pydicom's own look-up overflows on 8-bit tables."""
    entries, first, bits = lut.LUTDescriptor
    table = lut.LUTData
    if isinstance(table, bytes):
        order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
        table = np.frombuffer(table, f"{order}u2")
    table = np.array(table, "<u2", ndmin=1)
    if bits == 8 and len(table) < (entries or 2**16):  # two entries to a word
        table = table.view(np.uint8)[: entries or 2**16]
    looked_up = table.take(values.astype(np.int32) - first, mode="clip")
    return looked_up, max(bits, int(table.max()).bit_length())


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
    level, width = header.number(voi, "WindowCenter"), header.number(voi, "WindowWidth")
    if voi.get("VOILUTSequence"):
        looked_up, bits = _look_up(values, voi.VOILUTSequence[0], dataset)
        grey = quantise(looked_up, 0, 2**bits)
    elif width and level is not None:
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
