"""Outlines, heat maps and graphs' nodes on a scan. The viewer and the exports share the colours."""

import base64

import cv2
import numpy as np
from PIL import ImageColor

from covidviz.plots.graphs import NODE_COLOURS
from covidviz.plots.style import LUNG_OUTLINE, OPACITY_OUTLINE
from covidviz.scans.pictures import as_png
from covidviz.scans.scan import Floats, Grey, Mask

_LEVELS = np.linspace(0, 1, 256)


def _palette(colours: np.ndarray, cover: np.ndarray) -> Grey:
    """(256, 4): RGBA for each level of a map."""
    return np.column_stack([colours, 255 * cover]).round().astype(np.uint8)


def _inferno() -> np.ndarray:
    levels = (90 + _LEVELS * 150).astype(np.uint8)[:, None]
    return cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[:, 0, ::-1]


def _node_colours() -> np.ndarray:
    stops = np.array([[stop, *ImageColor.getrgb(str(colour))] for stop, colour in NODE_COLOURS])
    return np.column_stack([np.interp(_LEVELS, stops[:, 0], x) for x in stops[:, 1:].T])


HEAT_PALETTE = _palette(_inferno(), (_LEVELS * 1.6).clip(0, 0.62))
EDGE_PALETTE = _palette(np.full((256, 3), 255), _LEVELS)
NODE_PALETTE = _palette(_node_colours(), _LEVELS > 0)


def data_uri(pixels: Grey) -> str:
    """A picture as a PNG that HTML can hold inline."""
    return f"data:image/png;base64,{base64.b64encode(as_png(pixels)).decode()}"


def as_levels(shares: Floats) -> Grey:
    """From 0..1 to the 256 levels of a palette."""
    return np.rint(255 * shares.clip(0, 1)).astype(np.uint8)


def node_levels(nodes: Mask, values: np.ndarray) -> Grey:
    """0 where there is no node, and 1 to 255 from the nodes' least value to their greatest."""
    levels = np.zeros(nodes.shape, np.uint8)
    if len(values):
        levels[nodes] = np.interp(values, [values.min(), values.max()], [1, 255])
    return levels


def softened(mask: Mask) -> Floats:
    """A mask whose line at half height is a smooth outline."""
    return np.asarray(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.7))


def tinted(pixels: Grey, levels: Grey, palette: Grey) -> Grey:
    """RGB: grey pixels under a map of the same size."""
    colours, cover = palette[levels, :3], palette[levels, 3:] / np.float32(255)
    return np.asarray(pixels[..., None] * (1 - cover) + colours * cover).astype(np.uint8)


def painted(
    pixels: Grey,
    *,
    heat: Floats | None = None,
    lungs: Mask | None = None,
    opacity: Mask | None = None,
) -> Grey:
    """RGB. The heat map and the masks are stretched over the whole of `pixels`."""

    def stretched(values: Floats) -> Floats:
        return np.asarray(cv2.resize(values, pixels.shape[::-1], interpolation=cv2.INTER_CUBIC))

    picture = np.repeat(pixels[..., None], 3, 2)
    if heat is not None:
        picture = tinted(pixels, as_levels(stretched(heat)), HEAT_PALETTE)
    thickness = max(1, round(max(pixels.shape) / 600))
    for mask, colour in ((lungs, LUNG_OUTLINE), (opacity, OPACITY_OUTLINE)):
        if mask is not None:
            fine = (stretched(softened(mask)) > 0.5).astype(np.uint8)
            lines, _ = cv2.findContours(fine, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
            cv2.polylines(picture, lines, True, ImageColor.getrgb(colour), thickness, cv2.LINE_AA)
    return picture
