"""The picture that the lessons work on, and what the learner has done with it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from covidviz.diagnosis.inspection import Inspection, inspect
from covidviz.errors import CovidvizError, explain
from covidviz.graphs.pixel_graph import PAPER_THRESHOLD, EdgeGraph, graph_of_edges
from covidviz.lessons.damage import Damage, Point
from covidviz.lessons.edges import KERNELS, PAPER_KERNEL, Kernel, busiest_pixel, kernel_edges
from covidviz.scans.loader import open_files
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.scan import Grey, Scan, middle_scan
from covidviz.ui.case import current_case
from covidviz.ui.feedback import plain
from covidviz.ui.gallery import scan_choices, usable_examples
from covidviz.ui.learn.parts import bound
from covidviz.ui.memory import remembered
from covidviz.ui.uploads import drop_zone, self_closing_popover

OWN_KERNEL = "Your own"
_PHANTOM = "Phantom X-ray, ground glass"


@dataclass
class GraphChoice:
    """How the learner makes a graph. It holds for every picture."""

    kernel_name: str = PAPER_KERNEL
    own_kernel: Kernel = (1, 0, -1, 0, 0, 0, -1, 0, 1)
    threshold: int = PAPER_THRESHOLD

    @property
    def kernel(self) -> Kernel:
        """The nine numbers in use."""
        return KERNELS.get(self.kernel_name, self.own_kernel)

    @property
    def is_the_papers(self) -> bool:
        """Whether both the kernel and the threshold are."""
        return (self.kernel, self.threshold) == (KERNELS[PAPER_KERNEL], PAPER_THRESHOLD)

    def type_in(self, kernel: Kernel) -> None:
        """Use the learner's own kernel."""
        self.kernel_name, self.own_kernel = OWN_KERNEL, kernel

    def reset(self) -> None:
        """Go back to the paper's. The learner's own kernel is kept for later."""
        self.kernel_name, self.threshold = PAPER_KERNEL, PAPER_THRESHOLD


def graph_choice() -> GraphChoice:
    """This browser's."""
    return remembered("learn-graph-choice", None, GraphChoice)


@dataclass(eq=False)
class Subject:
    """One picture, the pixel that was picked on it, and the damage done to it."""

    inspection: Inspection
    drawn: bool  # it comes straight from the phantom
    picked: Point | None = None
    damage: Damage = field(default_factory=Damage)

    @property
    def square(self) -> Grey:
        """The picture at the models' size."""
        return self.inspection.square

    @property
    def found(self) -> EdgeGraph:
        """Its graph, by the learner's choice."""
        kernel, threshold = graph_choice().kernel, graph_choice().threshold
        return remembered(
            "learn-graph",
            (self, kernel, threshold),
            lambda: graph_of_edges(kernel_edges(self.square, kernel), threshold),
        )

    @property
    def pixel(self) -> Point:
        """The one that was picked, or else a good one to start at."""
        return self.picked or busiest_pixel(self.found)

    def pick(self, *points: Point) -> None:
        """Keep the end of the pointer's path."""
        self.picked = points[-1]


@dataclass
class _Shelf:
    """Whichever scan arrived last, from Diagnose or by upload, is the one chosen."""

    picture: str = ""
    from_diagnose: Scan | None = None
    upload: Scan | None = None
    drops: int = 0
    problem: str | None = None


def stock_scans() -> dict[str, Callable[[], Scan]]:
    """The examples, and a clear and an ill phantom of each kind."""
    offered = {title: load for title, load in scan_choices().items() if "study" not in title}
    return offered | {"Phantom CT, clear": lambda: draw_phantom().ct_slice()}


def choose_subject() -> Callable[[], Subject]:
    """Call it inside a horizontal container. It returns the way to load the choice."""
    shelf, case, offered = remembered("learn-shelf", None, _Shelf), current_case(), stock_scans()
    brought = {}
    if shown := case and case.shown:
        brought[title := f"From Diagnose: {shown.name}"] = shown
        if shown is not shelf.from_diagnose:
            shelf.picture = title
    shelf.from_diagnose = shown or None
    if shelf.upload:
        brought[f"Yours: {shelf.upload.name}"] = shelf.upload
    titles = [*brought, *offered]
    if shelf.picture not in titles:
        saved = (x.title for x in usable_examples() if x.modality == "cxr" and x.path.is_file())
        shelf.picture = next(saved, _PHANTOM)
    st.selectbox(
        "Picture", titles, label_visibility="collapsed", width=250, **bound(shelf, "picture")
    )
    _take_upload(shelf)

    def load() -> Subject:
        scan = brought.get(shelf.picture) or offered[shelf.picture]()
        return Subject(inspect(scan), scan.synthetic)

    def subject() -> Subject:
        if shelf.problem:
            st.error(plain(shelf.problem), icon=":material/error:")
            shelf.problem = None
        return remembered("learn-subject", brought.get(shelf.picture, shelf.picture), load)

    return subject


def _take_upload(shelf: _Shelf) -> None:
    with self_closing_popover("Any picture", ":material/upload:", shelf.drops):
        files = drop_zone("Any picture", "learn", accept=False)
    if files:
        shelf.drops += 1
        try:
            shelf.upload = middle_scan(open_files(files).entries[0]).load()
            shelf.picture = f"Yours: {shelf.upload.name}"
        except CovidvizError as error:
            shelf.problem = f"{files[0].name}: {explain(error)}"
        st.rerun()
