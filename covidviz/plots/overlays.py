"""Outlines and heat maps on a scan, as pictures."""

import base64

import cv2
import numpy as np
from PIL import ImageColor

from covidviz.plots.style import LESION_OUTLINE, LUNG_OUTLINE
from covidviz.scans.pictures import as_png
from covidviz.scans.scan import Floats, Grey, Mask


def data_uri(pixels: Grey) -> str:
    return f"data:image/png;base64,{base64.b64encode(as_png(pixels)).decode()}"


def outlines(mask: Mask, width: int, height: int) -> list[np.ndarray]:
    """Smooth closed outlines of a mask that is stretched to `width` x `height`, as (points, 2)."""
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.7)
    fine = cv2.resize(soft, (width, height), interpolation=cv2.INTER_CUBIC) > 0.5
    found, _ = cv2.findContours(fine.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [np.concatenate([points[:, 0], points[:1, 0]]) for points in found]


def painted(
    pixels: Grey,
    *,
    heat: Floats | None = None,
    lungs: Mask | None = None,
    lesions: Mask | None = None,
) -> Grey:
    """RGB. The heat map and the masks are stretched over the whole of `pixels`."""
    height, width = pixels.shape
    picture = np.repeat(pixels[..., None], 3, 2)
    if heat is not None:
        level = cv2.resize(heat, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)
        colours = cv2.applyColorMap((90 + level * 150).astype(np.uint8), cv2.COLORMAP_INFERNO)
        cover = (level * 1.6).clip(0, 0.62)[..., None]
        picture = (picture * (1 - cover) + colours[..., ::-1] * cover).astype(np.uint8)
    for mask, colour in ((lungs, LUNG_OUTLINE), (lesions, LESION_OUTLINE)):
        if mask is not None:
            lines = outlines(mask, width, height)
            cv2.polylines(picture, lines, True, ImageColor.getrgb(colour), 1, cv2.LINE_AA)
    return picture
