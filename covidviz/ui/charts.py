"""Showing figures the same way everywhere."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from covidviz.scans.scan import Grey
from covidviz.tables import to_csv

Rows = Sequence[Mapping[str, Any]]
_TOOLS = {"displaylogo": False, "modeBarButtons": [["zoom2d", "pan2d", "zoomIn2d", "resetScale2d"]]}


def show_chart(figure: go.Figure, key: str, **options: Any) -> Any:
    """With no tool but the one that saves it."""
    config = {"displaylogo": False, "modeBarButtons": [["toImage"]]}
    return st.plotly_chart(figure, key=key, config=config, **options)


def show_lightbox(figure: go.Figure, key: str, **options: Any) -> Any:
    """A figure on black, which can be zoomed and panned."""
    with st.container(key=f"lightbox-{key}"):
        config = {**_TOOLS, "doubleClick": "reset"}
        return st.plotly_chart(figure, key=key, theme=None, config=config, **options)


def download_csv(label: str, rows: Rows | Callable[[], Rows], name: str) -> None:
    """Rows that are slow to make can be left until the click."""

    def content() -> bytes:
        text = to_csv(rows() if callable(rows) else rows)
        return text.encode("utf-8-sig", "replace")  # Excel needs the mark to read accents

    st.download_button(
        label, content, name, "text/csv", on_click="ignore", icon=":material/download:"
    )


def show_picture(pixels: Grey, caption: str | None = None) -> None:
    """As wide as its container."""
    st.image(pixels, caption, width="stretch", output_format="PNG")  # JPEG smears an edge map
