"""The Learn page's own pictures."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
import plotly.graph_objects as go
from scipy.stats import rankdata

from covidviz.graphs.pixel_graph import PixelGraph, link_neighbours
from covidviz.metrics.figures import Array
from covidviz.plots.graphs import NODE_COLOURS, link_lines
from covidviz.plots.overlays import NODE_PALETTE
from covidviz.plots.style import BLUE, GREY, OPACITY_OUTLINE, ORANGE, TEAL, chart, lightbox
from covidviz.scans.framing import resize
from covidviz.scans.scan import Floats, Grey, Mask
from covidviz.scans.windows import stretch

_SIGNED = [[0, BLUE], [0.5, "#f4f4f2"], [1, ORANGE]]
_YELLOW = np.array([253, 231, 37])
_HEIGHT, _DRAWN_SIZE = 390, 640


def signed_picture(response: Floats) -> Grey:
    """RGB: orange where brightness rises, blue where it falls."""
    strength = (np.abs(response) / 160).clip(0, 1)[..., None] ** 0.7
    return (np.where(response[..., None] > 0, [255, 160, 60], [80, 170, 255]) * strength).astype(
        np.uint8
    )


def nodes_on_scan(square: Grey, nodes: Mask, *, cover: float = 1) -> Grey:
    """RGB: the scan with its nodes in yellow, as opaque as `cover` says."""
    rgb = np.repeat(square[..., None] * np.float32(0.8), 3, 2)
    rgb[nodes] += cover * (_YELLOW - rgb[nodes])
    return rgb.astype(np.uint8)


def node_colours(values: Floats) -> Grey:
    """(nodes, 3), by rank, so that a few extreme values don't make all others look alike."""
    return NODE_PALETTE[stretch(rankdata(values), 0.5, len(values) + 0.5), :3]


def coloured_nodes(square: Grey, nodes: Mask, values: Floats) -> Grey:
    """RGB: the dimmed scan, with each node in the colour of its value."""
    rgb = np.repeat(square[..., None] // 2, 3, 2)
    rgb[nodes] = node_colours(values)
    return rgb


def merged_graph(view: Grey, cells: Mask, marked: tuple[int, int]) -> Grey:
    """RGB: a grid's nodes and links over the view, with the node at a column and row in pink."""
    picture = cv2.cvtColor(resize(view // 2, _DRAWN_SIZE, _DRAWN_SIZE), cv2.COLOR_GRAY2RGB)
    step = _DRAWN_SIZE / len(cells)
    places = ((np.argwhere(cells)[:, ::-1] + 0.5) * step).astype(np.int32)
    links = list(places[link_neighbours(cells).links().T])
    cv2.polylines(picture, links, False, (70, 165, 175), 1 + (step > 30), cv2.LINE_AA)
    radius = round(step**0.6 * 0.6)
    for place in places.tolist():
        cv2.circle(picture, place, radius, _YELLOW.tolist(), cv2.FILLED, cv2.LINE_AA)
    middle = [int((at + 0.5) * step) for at in marked]
    cv2.circle(picture, middle, radius + 6, (255, 93, 143), cv2.FILLED, cv2.LINE_AA)
    return np.asarray(picture)


def close_up(
    graph: PixelGraph,
    values: Floats,
    texts: Sequence[str],
    around: tuple[int, int, int],
) -> go.Figure:
    """Single nodes with their `texts`, within a reach of (x, y)."""
    x, y, reach = around
    rows, columns = np.nonzero(graph.nodes)
    links = go.Scatter(
        **link_lines(graph), mode="lines", line={"color": "#5c7682", "width": 1.5}, hoverinfo="skip"
    )
    nodes = go.Scatter(
        x=columns,
        y=rows,
        text=texts,
        mode="markers+text",
        textfont={"color": "#070b0f", "size": 13},
        marker={
            "size": 120 / reach,
            "color": values,
            "colorscale": NODE_COLOURS,
        },
        hovertemplate="%{marker.color:.2f}<extra></extra>",
    )
    figure = lightbox([links, nodes], graph.nodes.shape, height=_HEIGHT)
    side = reach + 0.6
    return figure.update_layout(xaxis_range=[x - side, x + side], yaxis_range=[y + side, y - side])


def adjacency_picture(matrix: Array) -> go.Figure:
    """A filled cell for each link, with the nodes numbered from 1."""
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
    figure = chart([heat], height=_HEIGHT).update_layout(margin_t=0)
    whole_numbers = {"tick0": 1, "dtick": 1 + len(matrix) // 15, "constrain": "domain"}
    return figure.update_xaxes(whole_numbers).update_yaxes(
        whole_numbers, autorange="reversed", scaleanchor="x", showgrid=False
    )


def signed_bars(names: Sequence[str], values: Floats) -> go.Figure:
    """Orange above 0 and blue below."""
    trace = go.Bar(
        x=values,
        y=list(names),
        orientation="h",
        marker_color=np.where(values > 0, ORANGE, BLUE),
        texttemplate="%{x:.2f}",
        textposition="outside",
        textfont_size=15,
        cliponaxis=False,
        hoverinfo="skip",
    )
    reach = max(2, float(np.abs(values).max())) + 1.2
    figure = chart([trace], height=_HEIGHT).update_layout(margin_t=0)
    return figure.update_xaxes(range=[-reach, reach]).update_yaxes(autorange="reversed")


def number_grid(values: Floats) -> go.Figure:
    """A small matrix with its numbers written in."""
    heat = go.Heatmap(
        z=values,
        zmid=0,
        colorscale=_SIGNED,
        showscale=False,
        xgap=2,
        ygap=2,
        texttemplate="%{z:.1f}",
        textfont={"color": "#16222c", "size": 16},
        hoverinfo="skip",
    )
    figure = chart([heat], height=_HEIGHT).update_layout(margin_t=0).update_xaxes(visible=False)
    return figure.update_yaxes(visible=False, autorange="reversed", scaleanchor="x")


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
        textfont={"color": "#16222c", "size": 15},
        hovertemplate="%{y}, number %{x}: %{z:.2f}<extra></extra>",
    )
    figure = chart([heat], height=20 + 27 * len(rows)).update_layout(
        margin={"t": 0, "b": 0, "l": 135}
    )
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
