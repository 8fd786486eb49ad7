"""A zoomable picture."""

import plotly.graph_objects as go

from covidviz.plots.overlays import data_uri
from covidviz.plots.style import lightbox
from covidviz.scans.scan import Grey


def picture(pixels: Grey, *, height: int) -> go.Figure:
    """Grey or RGB pixels that stay square and sharp when zoomed."""
    image = go.Image(source=data_uri(pixels), hoverinfo="skip")
    return lightbox([image], pixels.shape[:2], height=height)
