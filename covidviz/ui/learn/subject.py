"""The picture that the lessons work on, and the pixel that the learner has picked in it."""

from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from covidviz.diagnosis.inspection import Inspection, inspect
from covidviz.graphs.pixel_graph import EdgeGraph, edge_graph
from covidviz.lessons.edges import busiest_pixel
from covidviz.plots.lessons import clickable
from covidviz.scans.framing import SQUARE_SIZE
from covidviz.scans.loader import open_files
from covidviz.scans.scan import Grey, Mask, middle_scan
from covidviz.ui.case import current_case
from covidviz.ui.charts import show_lightbox
from covidviz.ui.gallery import scan_choices
from covidviz.ui.memory import remembered
from covidviz.ui.uploads import drop_zone, self_closing_popover


@dataclass(eq=False)
class Subject:
    inspection: Inspection
    picked: tuple[int, int] | None = None

    @property
    def square(self) -> Grey:
        return self.inspection.square

    @cached_property
    def found(self) -> EdgeGraph:
        return edge_graph(self.square)

    @property
    def pixel(self) -> tuple[int, int]:
        return self.picked or busiest_pixel(self.found)


def choose_subject() -> Subject:
    """Call it inside a horizontal container."""
    case = current_case()
    offered = scan_choices()
    offered = {"Phantom CT, ground glass": offered["Phantom CT, ground glass"], **offered}
    if case and (shown := case.shown):
        offered = {f"From Diagnose: {shown.name}": lambda: shown, **offered}
    if own := st.session_state.get("learn-own"):
        offered = {f"Yours: {own.name}": own.load, **offered}
    identity = (own, case and case.shown)
    title = st.selectbox("Picture", list(offered), label_visibility="collapsed", width=300)
    with self_closing_popover("Any picture", ":material/upload:", id(own)):
        if files := drop_zone("Any picture", "learn", accept=False):
            st.session_state["learn-own"] = middle_scan(open_files(files).entries[0])
            st.rerun()
    return remembered("subject", (title, identity), lambda: Subject(inspect(offered[title]())))


def pick_pixel(subject: Subject, pixels: Grey, targets: Mask, *, reach: int, key: str) -> None:
    """A picture in which a click moves the subject's pixel."""

    def move() -> None:
        for point in st.session_state[key].selection.points[:1]:
            x, y = (min(max(round(point[axis]), 1), SQUARE_SIZE - 2) for axis in "xy")
            subject.picked = x, y

    figure = clickable(pixels, targets, *subject.pixel, reach)
    show_lightbox(figure, key, on_select=move, selection_mode="points")
