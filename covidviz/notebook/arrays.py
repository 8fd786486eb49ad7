"""Scans that are already in memory."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from covidviz.errors import CovidvizError
from covidviz.scans.limits import check_pixels, check_slices
from covidviz.scans.pictures import as_grey
from covidviz.scans.scan import Entry, LazyScan, Modality, Scan, Series
from covidviz.scans.windows import apply_window, as_hounsfield, holds_air


def entry_of(picture: Any, name: str, modality: Modality | None) -> Entry:
    """From a Pillow image or an array: grey, RGB, RGBA, or a study's slices from the head down."""
    if isinstance(picture, Image.Image):
        upright = ImageOps.exif_transpose(picture)
        picture = upright if upright.mode[0] in "IF" else upright.convert("RGBA")
    values = np.asarray(picture).squeeze()
    if values.dtype.kind not in "buif" or values.ndim not in (2, 3) or not values.size:
        raise CovidvizError(
            "This is no picture. Give a path, a Pillow image, or an array of numbers shaped "
            "(height, width), (height, width, 3) or (slices, height, width)."
        )
    if values.ndim == 3 and len(values) == 3:  # as PyTorch orders colours
        values = np.moveaxis(values, 0, 2)
    if values.ndim == 2 or values.shape[2] in (3, 4):
        return LazyScan(name, partial(_scan, values, name, modality))
    check_slices(len(values))
    named = ((f"{name} [{number}]", plane) for number, plane in enumerate(values, 1))
    return Series(name, tuple(LazyScan(x, partial(_scan, y, x, modality)) for x, y in named))


def _scan(values: NDArray[Any], name: str, modality: Modality | None) -> Scan:
    check_pixels(values.shape[1], values.shape[0])
    if values.ndim == 2 and holds_air(values) and modality != "cxr":
        if modality is None:
            raise CovidvizError(
                "Values this far below zero may be Hounsfield units or a normalised X-ray. Say "
                "which, with modality='ct' or modality='cxr'."
            )
        hounsfield = as_hounsfield(np.nan_to_num(values))
        return Scan(name, apply_window(hounsfield), hounsfield, "ct")
    if values.ndim == 3 and values.shape[2] == 4:  # over black, as a file is read
        cover = values[..., 3:] / max(values[..., 3].max(), 1e-9)
        values = (values[..., :3] * cover).astype(values.dtype)
    pixels, false_colour = as_grey(np.ascontiguousarray(values))
    return Scan(name, pixels, false_colour=false_colour)
