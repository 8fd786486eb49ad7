"""The Learn page's own pictures."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from PIL import ImageColor

from covidviz.graphs.pixel_graph import PixelGraph
from covidviz.metrics.figures import Array
from covidviz.plots.graphs import NODE_COLOURS, link_lines
from covidviz.plots.style import BLUE, GREY, OPACITY_OUTLINE, ORANGE, TEAL, chart, lightbox
from covidviz.plots.viewer import picture
from covidviz.scans.scan import Floats, Grey, Mask
from covidviz.scans.windows import stretch

_SIGNED = [[0, BLUE], [0.5, "#f4f4f2"], [1, ORANGE]]


def signed_picture(response: Floats) -> Grey:
    """RGB: orange where brightness rises, blue where it falls."""
    strength = (np.abs(response) / 160).clip(0, 1)[..., None] ** 0.7
    return (np.where(response[..., None] > 0, [255, 160, 60], [80, 170, 255]) * strength).astype(
        np.uint8
    )


def nodes_on_scan(square: Grey, nodes: Mask) -> Grey:
    return np.where(nodes[..., None], [253, 231, 37], square[..., None] * 0.7).astype(np.uint8)


def coloured_nodes(square: Grey, nodes: Mask, values: Floats) -> Grey:
    levels = stretch(values, values.min(), values.max())
    stops = [ImageColor.getrgb(str(colour)) for _, colour in NODE_COLOURS]
    rgb = np.repeat(square[..., None] // 3, 3, 2)
    rgb[nodes] = np.column_stack(
        [np.interp(levels, [0, 128, 255], x) for x in zip(*stops, strict=True)]
    )
    return rgb


def clickable(
    pixels: Grey, targets: Mask, x: int, y: int, reach: int, *, height: int = 340
) -> go.Figure:
    """A box around (x, y). Plotly reports clicks only on points, so `targets` get unseen ones."""
    rows, columns = np.nonzero(targets)
    unseen = go.Scattergl(
        x=columns.astype(np.uint8),
        y=rows.astype(np.uint8),
        mode="markers",
        marker={"size": 3, "opacity": 0},
        selected={"marker": {"opacity": 0}},
        unselected={"marker": {"opacity": 0}},
        hovertemplate="x %{x}, y %{y}<extra></extra>",
        hoverlabel={"bgcolor": "#17414a"},
    )
    side = reach + 0.5
    box = {"type": "rect", "x0": x - side, "x1": x + side, "y0": y - side, "y1": y + side}
    shapes = [{**box, "line": {"color": "#ff5d8f", "width": 2}}]
    return (
        picture(pixels, height=height)
        .add_trace(unseen)
        .update_layout(shapes=shapes, hovermode="closest")
    )


def close_up(
    graph: PixelGraph,
    values: Floats,
    texts: Sequence[str],
    around: tuple[int, int, int],
    ringed: Array | None = None,
) -> go.Figure:
    """Single nodes with their `texts`, within a reach of (x, y). `ringed` flags some of them."""
    x, y, reach = around
    rows, columns = np.nonzero(graph.nodes)
    rings = np.zeros(len(rows)) if ringed is None else ringed * 3
    links = go.Scatter(
        **link_lines(graph), mode="lines", line={"color": "#5c7682", "width": 1.5}, hoverinfo="skip"
    )
    nodes = go.Scatter(
        x=columns,
        y=rows,
        text=texts,
        mode="markers+text",
        textfont={"color": "#070b0f", "size": 10},
        marker={
            "size": 100 / reach,
            "color": values,
            "colorscale": NODE_COLOURS,
            "line": {"color": "#ff5d8f", "width": rings},
        },
        hovertemplate="%{marker.color:.2f}<extra></extra>",
    )
    figure = lightbox([links, nodes], graph.nodes.shape, height=340)
    side = reach + 0.6
    return figure.update_layout(xaxis_range=[x - side, x + side], yaxis_range=[y + side, y - side])


def adjacency_picture(matrix: Array) -> go.Figure:
    heat = go.Heatmap(
        z=matrix,
        x0=1,
        y0=1,
        zmin=0,
        zmax=1,
        colorscale=[[0, "rgba(125,139,151,.14)"], [1, TEAL]],
        showscale=False,
        xgap=1,
        ygap=1,
        hovertemplate="node %{y} and node %{x}: %{z}<extra></extra>",
    )
    figure = chart([heat], height=340).update_layout(margin_t=0)
    return figure.update_xaxes(constrain="domain").update_yaxes(
        autorange="reversed", scaleanchor="x", showgrid=False
    )


def vectors(rows: dict[str, Floats], *, numbers: bool = False) -> go.Figure:
    """Vectors as strips of colour, one above the other."""
    values = np.stack(list(rows.values()))
    heat = go.Heatmap(
        z=values,
        y=list(rows),
        zmid=0,
        colorscale=_SIGNED,
        showscale=False,
        ygap=2,
        texttemplate="%{z:.2f}" if numbers else None,
        textfont={"color": "#16222c", "size": 13},
        hovertemplate="%{y}, number %{x}: %{z:.2f}<extra></extra>",
    )
    figure = chart([heat], height=20 + 27 * len(rows)).update_layout(margin={"t": 0, "b": 0})
    return figure.update_xaxes(visible=False).update_yaxes(autorange="reversed", type="category")


def stars(neighbourhoods: Mapping[str, Sequence[float]]) -> go.Figure:
    """Each neighbourhood as a node with its neighbours' values around it."""
    traces = []
    for place, (name, values) in enumerate(neighbourhoods.items()):
        angles = np.linspace(0, 2 * np.pi, len(values), endpoint=False)
        x, y = 3.2 * place + np.cos(angles), np.sin(angles)
        spokes = {
            "x": np.insert(x, range(len(x)), 3.2 * place),
            "y": np.insert(y, range(len(y)), 0),
        }
        traces += [
            go.Scatter(**spokes, mode="lines", line_color=GREY),
            go.Scatter(
                x=[3.2 * place, *x],
                y=[0, *y],
                text=[name, *(f"{value:g}" for value in values)],
                mode="markers+text",
                textfont_color="#070b0f",
                marker={"size": 30, "color": [OPACITY_OUTLINE, *["#6cc9d1"] * len(values)]},
            ),
        ]
    figure = chart(traces, height=190).update_layout(showlegend=False, hovermode=False, margin_t=0)
    return figure.update_xaxes(visible=False).update_yaxes(visible=False, scaleanchor="x")
