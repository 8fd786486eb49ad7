"""The lessons' pictures that follow the pointer or move."""

import base64
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from covidviz.lessons.damage import BRUSH_PIXELS, Point, Tool
from covidviz.lessons.edges import Kernel
from covidviz.plots.overlays import data_uri
from covidviz.scans.scan import Grey
from covidviz.ui.components import component

_HERE = Path(__file__).parent
_KERNEL_LIMIT = 99
_PICTURE = '<svg role="application" tabindex="0"></svg>'
_HTML = {
    "sketch": f"<figure>{_PICTURE}</figure>",
    "kernel": f"""<div class="kernel">
<figure>{_PICTURE}<figcaption>The picture</figcaption></figure><div class="sums"></div>
<figure>{_PICTURE}<figcaption>Its edge map</figcaption></figure></div>""",
    "messages": """<figure class="messages">
<svg role="img" aria-label="The nodes around the chosen one"></svg>
<button type="button">▶ Play</button><figcaption></figcaption></figure>""",
}


def _mount(name: str, key: str, data: dict[str, Any], **listeners: Callable[[Any], None]) -> None:
    def callback(event: str) -> Callable[[], None]:
        def tell() -> None:
            if key in st.session_state:  # an event can arrive after the user has left the step
                listeners[event](st.session_state[key][event])

        return tell

    scripts = [_HERE / "drawing.js", _HERE / f"{name}.js"]
    callbacks: dict[str, Any] = {f"on_{event}_change": callback(event) for event in listeners}
    component(name, scripts, _HERE / "boards.css", _HTML[name])(key=key, data=data, **callbacks)


def _inside(point: Sequence[float], size: int) -> Point:
    """A pixel that has all eight neighbours."""
    x, y = (min(max(int(value), 1), size - 2) for value in point)
    return x, y


def sketch(
    pixels: Grey,
    key: str,
    on_stroke: Callable[[tuple[Point, ...]], None],
    *,
    tool: Tool | None = None,
    marked: Point | None = None,
    reach: int = 3,
    size: int | None = None,
) -> None:
    """A square picture, `size` pixels across, to draw on with a `tool` or else to click."""
    across, taken = size or len(pixels), f"{key}-taken"

    def take(strokes: list[dict[str, Any]]) -> None:
        for stroke in strokes:
            if stroke["id"] > st.session_state[taken]:
                st.session_state[taken] = stroke["id"]
                on_stroke(tuple(_inside(point, across) for point in stroke["points"]))

    data = {
        "picture": data_uri(pixels),
        "size": across,
        "label": "The picture. Arrow keys move a box, and Enter clicks there.",
        "tool": tool or "pick",
        "brush": BRUSH_PIXELS,
        "marked": marked,
        "reach": reach,
        "taken": st.session_state.setdefault(taken, 0),
    }
    _mount("sketch", key, data, strokes=take)


def kernel_board(
    square: Grey,
    edges: Grey,
    kernel: Kernel,
    marked: Point,
    *,
    on_pixel: Callable[[Point], None],
    on_kernel: Callable[[Kernel], None],
) -> None:
    """A picture and its edge map, with the kernel's sums under the pointer."""
    data = {
        "pixels": base64.b64encode(square.tobytes()).decode(),
        "picture": data_uri(square),
        "edges": data_uri(edges),
        "size": len(square),
        "kernel": kernel,
        "limit": _KERNEL_LIMIT,
        "marked": marked,
    }
    _mount(
        "kernel",
        "kernel-board",
        data,
        pixel=lambda point: on_pixel(_inside(point, len(square))),
        kernel=lambda numbers: on_kernel(tuple(map(float, numbers))),
    )


def messages_board(scene: dict[str, Any], on_played: Callable[[], None]) -> None:
    """The nodes around one, which play the passing of messages layer by layer."""
    _mount("messages", "messages-board", scene, played=lambda _: on_played())
