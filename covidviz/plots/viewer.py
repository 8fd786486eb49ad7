"""The zoomable scan."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from covidviz.plots.overlays import data_uri, outlines
from covidviz.plots.style import lightbox
from covidviz.scans.framing import Box, shrink
from covidviz.scans.scan import Grey, Mask, Scan
from covidviz.scans.windows import LUNG_WINDOW, Window

_LONGEST_SIDE = 1024


def viewer(
    scan: Scan,
    *,
    height: int,
    window: Window = LUNG_WINDOW,
    invert: bool = False,
    box: Box | None = None,
    masks: Mapping[str, Mask] = {},
) -> go.Figure:
    """`masks`, by colour, are outlined inside `box`. The settings change only the display."""
    if scan.hounsfield is not None:
        step = -(-max(scan.pixels.shape) // _LONGEST_SIDE)
        trace = go.Heatmap(
            z=scan.hounsfield[::step, ::step],
            dx=step,
            dy=step,
            zmin=window.limits[0],
            zmax=window.limits[1],
            colorscale=[[0, "black"], [1, "white"]],
            reversescale=invert,
            showscale=False,
            zsmooth="fast",
            hovertemplate="%{z} HU<extra></extra>",
        )
    else:
        small = shrink(scan.pixels, _LONGEST_SIDE)
        down, across = np.divide(scan.pixels.shape, small.shape)
        source = data_uri(255 - small if invert else small)
        trace = go.Image(source=source, dx=across, dy=down, zsmooth="fast", hoverinfo="skip")
    lines = [_outline(mask, colour, box) for colour, mask in masks.items() if box and mask.any()]
    return lightbox([trace, *lines], scan.pixels.shape, height=height)


def _outline(mask: Mask, colour: str, box: Box) -> go.Scatter:
    rows, columns = box
    size = 3 * len(mask)
    gap = np.full((1, 2), np.nan)
    points = np.concatenate([gap, *(x for line in outlines(mask, size, size) for x in (line, gap))])
    x, y = ((points + 0.5) / size).astype(np.float32).T
    return go.Scatter(
        x=columns.start + x * (columns.stop - columns.start) - 0.5,
        y=rows.start + y * (rows.stop - rows.start) - 0.5,
        mode="lines",
        line={"color": colour, "width": 1.2},
        hoverinfo="skip",
    )


def picture(pixels: Grey, *, height: int) -> go.Figure:
    """Grey or RGB pixels that stay square and sharp when zoomed."""
    image = go.Image(source=data_uri(pixels), hoverinfo="skip")
    return lightbox([image], pixels.shape[:2], height=height)
