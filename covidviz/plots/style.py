"""Colours and layout that all figures share. The colours suit colour-blind readers."""

import itertools
from collections.abc import Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

BLUE, ORANGE, PURPLE, TEAL, GREY = "#2f86c5", "#d9731a", "#b565a7", "#14919b", "#7d8b97"
SERIES = (TEAL, ORANGE, PURPLE, BLUE, "#c9a800", GREY, "#56b4e9", "#8c564b")
LUNG_OUTLINE, OPACITY_OUTLINE = "#4fd1e0", "#ffb000"
LIGHTBOX = "#070b0f"  # scans are shown on black in either theme

_KNOWN = {
    **dict.fromkeys(("normal", "non-covid", "no opacity"), BLUE),
    **dict.fromkeys(("covid", "opacity"), ORANGE),
    "pneumonia": PURPLE,
}
_TITLES = {
    "covid": "COVID-19",
    "non-covid": "Not COVID-19",
    "normal": "Normal",
    "pneumonia": "Pneumonia",
    "opacity": "Opacity",
    "no opacity": "No opacity",
}


def label_colours(labels: Sequence[str]) -> dict[str, str]:
    """Known classes keep their colour everywhere, and the rest get free ones."""
    taken = {_KNOWN[label] for label in labels if label in _KNOWN}
    free = itertools.cycle(colour for colour in SERIES if colour not in taken)
    return {label: _KNOWN.get(label) or next(free) for label in labels}


def label_title(label: str) -> str:
    """A known class as people write it. Any other stays as it is."""
    return _TITLES.get(label, label)


def label_markup(label: str) -> str:
    """Plotly and HTML both read tags, and a class name is the user's text."""
    return escape(label_title(label), quote=False)


def chart(traces: Sequence[Any], x: str = "", y: str = "", *, height: int = 320) -> go.Figure:
    """A figure in the shared layout, with these titles on its axes."""
    layout = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "y": 1.0, "yanchor": "bottom", "x": 0},
        "xaxis": {"title": {"text": x}, "automargin": True},
        "yaxis": {"title": {"text": y}, "automargin": True},
    }
    return go.Figure(list(traces), layout)


def lightbox(traces: Sequence[Any], shape: Sequence[int], *, height: int) -> go.Figure:
    """Axes in pixels of an image of `shape`, with row 0 on top."""
    rows, columns = shape
    layout = {
        "height": height,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "paper_bgcolor": LIGHTBOX,
        "plot_bgcolor": LIGHTBOX,
        "showlegend": False,
        "template": "none",
        "modebar": {"bgcolor": "rgba(7,11,15,.6)", "color": "#9fb0bc", "activecolor": "#ffffff"},
        "xaxis": {"visible": False, "range": [-0.5, columns - 0.5]},
        "yaxis": {"visible": False, "range": [rows - 0.5, -0.5], "scaleanchor": "x"},
    }
    return go.Figure(list(traces), layout)
