"""Putting the viewer on the page, and acting on what it reports."""

import base64
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import streamlit as st

from covidviz import DISCLAIMER
from covidviz.diagnosis.result import Diagnosis
from covidviz.exports.examination import Examination
from covidviz.exports.wording import model_title
from covidviz.plots.overlays import EDGE_PALETTE, HEAT_PALETTE, NODE_PALETTE
from covidviz.plots.style import LIGHTBOX, LUNG_OUTLINE, OPACITY_OUTLINE
from covidviz.scans.scan import Grey
from covidviz.scans.windows import LUNG_WINDOW, SOFT_TISSUE_WINDOW, Window
from covidviz.ui.case import Case, Workspace
from covidviz.ui.components import component
from covidviz.ui.diagnose.background import Background
from covidviz.ui.diagnose.viewer.feed import Feed, feed_of
from covidviz.ui.diagnose.viewer.frames import answer_lines
from covidviz.ui.feedback import showing_errors
from covidviz.ui.memory import remembered

_HERE = Path(__file__).parent
_mount = component("viewer", sorted(_HERE.glob("*.js")), _HERE / "viewer.css")

_BATCH_SECONDS = 0.8
_READING_SECONDS = 0.4  # between two looks at a study that is being read
_FIRST_SECONDS = 0.1  # and before the first, in which its middle slice is decoded
_PRESETS = {
    "HU": {"Lung": LUNG_WINDOW, "Soft tissue": SOFT_TISSUE_WINDOW, "Bone": Window(400, 1800)},
    "grey": {
        "As saved": Window(127.5, 255),
        "Dark parts": Window(90, 180),
        "Light parts": Window(180, 150),
    },
}
# Left, right, top and bottom of the screen.
_SIDES = {"cxr": {"axial": "RL"}, "ct": {"axial": "RLAP", "coronal": "RLHF"}}
_CURVES = [
    {"name": "scores", "title": "Score", "colour": LUNG_OUTLINE},
    {"name": "shares", "title": "Share of lung", "colour": OPACITY_OUTLINE},
]


@dataclass(eq=False)
class Screen:
    """What the browser last said that it shows. It says nothing while the user scrolls."""

    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    diagnoses: list[Diagnosis] = field(default_factory=list)  # that it is to show
    has_reported: bool = False
    slices: list[int] = field(default_factory=list)
    picture: bytes | None = None  # a JPEG


def screen_of(current: Examination) -> Screen:
    """It lasts as long as the same scan or study stays open."""
    return remembered("case-screen", current.entry, Screen)


def show_viewer(
    case: Case, current: Examination, prior: Examination | None, work: Background | None = None
) -> None:
    """With `work`, the viewer fills in as that goes on, and runs the page again when it ends."""
    shown = [current, *([prior] if prior else [])]
    feeds = [feed_of(examination.entry, role) for role, examination in enumerate(shown)]
    for feed in feeds:
        feed.renew()
    screen = screen_of(current)
    if screen.diagnoses != (diagnoses := [examination.whole for examination in shown]):
        first = screen.slices[0] if screen.has_reported else current.opening_slice
        screen.diagnoses, screen.picture = diagnoses, None
        screen.slices = [first, *([current.counterparts(prior)[first]] if prior else [])]
        _offer_to_learn(case, current, first)
    _viewer(case, screen, shown, feeds, work)


@st.fragment
def _viewer(
    case: Case, screen: Screen, shown: list[Examination], feeds: list[Feed], work: Background | None
) -> None:
    def sent(event: str) -> dict[str, Any]:
        # A late event can arrive when the user has left the page, and the viewer's state with it.
        return st.session_state.get("viewer", {}).get(event) or {}

    wish = sent("more")
    if work:
        if work.has_ended(within=_READING_SECONDS if wish else _FIRST_SECONDS):
            st.rerun()
        shown = [work.so_far()]
    current, workspace = shown[0], case.workspaces[shown[0].entry]
    if not work and workspace.left_out != current.left_out:
        st.rerun()  # the figures lie outside this fragment

    def take_screen() -> None:
        if (report := sent("screen")).get("stacks") == [feed.key for feed in feeds]:
            screen.slices, screen.has_reported = report["slices"], True
            screen.picture = base64.b64decode(report["picture"].partition(",")[2])
            _offer_to_learn(case, current, screen.slices[0])

    def take_leave() -> None:
        if choice := sent("leave"):
            _leave(workspace, current, **choice)

    with showing_errors():
        for one, feed, around in zip(shown, feeds, screen.slices, strict=True):
            feed.prepare(one.slices, around)
        for one, feed, around in zip(shown, feeds, wish.get("slices", ()), strict=False):
            feed.prepare(one.slices, around, wish["model"], _BATCH_SECONDS / len(feeds))
    # The viewer asks for more only when its data has changed, and for a while nothing else may.
    progress = {"progress": work.progress, "time": time.monotonic()} if work else {}
    _mount(
        key="viewer",
        data=_facts(screen, shown, feeds) | progress,
        on_more_change=lambda: None,
        on_screen_change=take_screen,
        on_leave_change=take_leave,
    )


def show_panels(current: Examination) -> None:
    """The edge map and the graphs. They follow the viewer's slice, inside the browser."""
    titles = {"edges": "Prewitt edge map", "nodes": "The paper's graph"}
    if current.whole.modality:
        titles["plus"] = "Plus's graph"
    data = {
        "id": screen_of(current).key,
        "panels": [{"name": name, "title": title} for name, title in titles.items()],
        "perSlice": bool(current.whole.slices and current.whole.modality),
    }
    _mount(key=f"panels-{len(titles)}", data=data)


def _offer_to_learn(case: Case, current: Examination, number: int) -> None:
    case.shown = current.scans[number].load() if current.slices[number].inspection else None


def _leave(workspace: Workspace, current: Examination, slice: int, out: bool) -> None:
    left_out = workspace.left_out | {slice} if out else workspace.left_out - {slice}
    if current.scored - left_out:
        workspace.left_out = left_out


def _facts(screen: Screen, shown: list[Examination], feeds: list[Feed]) -> dict[str, Any]:
    models = list(shown[0].whole.answers)
    titles = ["Current", "Prior"] if shown[1:] else [""]
    return {
        "id": screen.key,
        "stacks": [
            _stack(one, feed, models)
            | {"title": title, "opening": at, "counterparts": shown[1:] and one.counterparts(other)}
            for one, other, feed, title, at in zip(
                shown, shown[::-1], feeds, titles, screen.slices, strict=True
            )
        ],
        "models": [{"name": name, "title": model_title(name)} for name in models],
        "layers": _layers(shown[0]),
        "presets": {
            unit: [{"title": title, **window._asdict()} for title, window in windows.items()]
            for unit, windows in _PRESETS.items()
        },
        "curves": _CURVES,
        "background": LIGHTBOX,
        "footer": DISCLAIMER,
    }


def _stack(examination: Examination, feed: Feed, models: list[str]) -> dict[str, Any]:
    slices, geometry = examination.slices, examination.geometry
    counted = examination.scored - examination.left_out if examination.whole.reading else set()
    return {
        "id": feed.key,
        **feed.addresses(slices, models),
        "asked": [[number, answer_lines(one)] for number, one in enumerate(slices) if one.answers],
        "positions": geometry.positions if geometry and len(slices) > 2 else None,
        "sides": {"axial": "", "coronal": ""} | _SIDES.get(examination.whole.modality or "", {}),
        "scores": [one.reading and round(one.reading.score, 3) for one in slices],
        "shares": [one.opacity_share and round(one.opacity_share, 3) for one in slices],
        "leftOut": sorted(examination.left_out),
        "mayLeave": [number in counted and len(counted) > 1 for number in range(len(slices))],
    }


def _layers(current: Examination) -> list[dict[str, Any]]:
    """From the bottom up. Those with a title get a button."""

    def words(palette: Grey) -> list[int]:
        return palette.view("<u4").ravel().tolist()

    graph = {"palette": words(NODE_PALETTE), "graph": True, "dims": True}
    found = current.whole
    return [
        {"name": "heat", "palette": words(HEAT_PALETTE)},
        {"name": "edges", "title": "Edges", "palette": words(EDGE_PALETTE), "dims": True},
        {"name": "nodes", "title": "Nodes", **graph},
        {"name": "plus", **graph},
        {"name": "lungs", "title": found.modality and "Lungs", "colour": LUNG_OUTLINE},
        {
            "name": "opacity",
            "title": found.modality == "ct" and "Opacity",
            "colour": OPACITY_OUTLINE,
        },
    ]
