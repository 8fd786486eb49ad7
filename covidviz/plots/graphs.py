"""Pixel graphs, drawn with WebGL."""

import numpy as np
import plotly.graph_objects as go

from covidviz.graphs.pixel_graph import PixelGraph
from covidviz.plots.style import lightbox
from covidviz.scans.scan import Floats

# From teal to yellow: bright enough throughout to stand on black.
NODE_COLOURS = [[0, "#2b7fd0"], [0.5, "#35c4b5"], [1, "#fde725"]]


def link_lines(graph: PixelGraph) -> dict[str, Floats]:
    """`x` and `y` of all links as one line with gaps, which draws far faster than a trace each."""
    *_, rows, columns = np.nonzero(graph.nodes)
    ends = graph.links().T
    lines = {"x": columns, "y": rows}
    gaps = np.full((len(ends), 1), np.nan)
    return {
        axis: np.hstack([at[ends], gaps]).astype(np.float32).ravel() for axis, at in lines.items()
    }


def node_graph(graph: PixelGraph, values: Floats, *, height: int, meaning: str) -> go.Figure:
    """One image's graph, with its nodes coloured by `values`."""
    *_, rows, columns = np.nonzero(graph.nodes)
    links = go.Scattergl(
        **link_lines(graph),
        mode="lines",
        line={"color": "rgba(130,190,205,.4)", "width": 0.7},
        hoverinfo="skip",
    )
    nodes = go.Scattergl(
        x=columns.astype(np.int16),
        y=rows.astype(np.int16),
        mode="markers",
        marker={"size": 2.4, "color": values, "colorscale": NODE_COLOURS},
        hovertemplate=f"x %{{x}}, y %{{y}}<br>{meaning} %{{marker.color:.2f}}<extra></extra>",
    )
    return lightbox([links, nodes], graph.nodes.shape[-2:], height=height)
