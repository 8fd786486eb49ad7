"""Step 7: spoil the scan, and watch the models."""

from dataclasses import dataclass
from html import escape

import streamlit as st

from covidviz.diagnosis.inspection import Inspection
from covidviz.exports.wording import QUESTION, model_title, score_text, statement
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.lessons.damage import Damage, Mark, Point, Retrial, Tool
from covidviz.lessons.plus import pyramid
from covidviz.models.families import shipped_classifiers
from covidviz.plots.lessons import nodes_on_scan
from covidviz.ui.charts import show_picture
from covidviz.ui.learn.boards import sketch
from covidviz.ui.learn.parts import bound, is_refused
from covidviz.ui.learn.subject import Subject
from covidviz.ui.memory import remembered

_HINTS: dict[Tool, str] = {
    "text": "Click where the text should go",
    "arrow": "Drag from the arrow's tail to its tip",
    "paint": "Drag to spread the grey that you start on",
}


@dataclass
class _Pen:
    tool: Tool = "text"
    text: str = "PORTABLE"


def break_it(subject: Subject) -> None:
    """The tools and the picture, beside each answer before and after."""
    st.write(
        "Hospitals write on their films, and their machines differ. None of that should change an "
        "answer. **Find the smallest change that does, on a clear scan too.**"
    )
    pen, damage = remembered("learn-pen", None, _Pen), subject.damage
    square = damage.apply(subject.square)

    def draw(points: tuple[Point, ...]) -> None:
        damage.marks.append(Mark(pen.tool, points, pen.text))

    controls, canvas, results = st.columns([2.3, 3.7, 6], gap="medium")
    with controls:
        _controls(subject, pen)
    with canvas:
        sketch(square, "break-board", draw, tool=pen.tool)
        st.caption(_HINTS[pen.tool], text_alignment="center")
    # What needs no model is drawn first, and each answer as soon as it is there.
    edges, papers, plus = results.container(key="pixels").columns(3, gap="xsmall")
    found = edge_graph(square)
    with edges:
        show_picture(found.edges, "Edge map")
    with papers:
        show_picture(
            nodes_on_scan(square, found.graph.nodes),
            f"The paper's {found.graph.node_count:,} nodes",
        )
    with results:
        if is_refused(subject.inspection):
            return
        retrial = remembered(
            "learn-retrial", subject, lambda: Retrial(subject.inspection, drawn=subject.drawn)
        )
        inspection = retrial.inspection(square)
        if is_refused(inspection, "the changed picture, which Diagnose would refuse"):
            return
        with plus:
            _plus_nodes(inspection)
        _answers(retrial, inspection)


def _controls(subject: Subject, pen: _Pen) -> None:
    damage = subject.damage
    st.segmented_control(
        "Tool",
        list(_HINTS),
        required=True,
        format_func=str.title,
        label_visibility="collapsed",
        width="stretch",
        **bound(pen, "tool"),
    )
    st.text_input(
        "Text",
        max_chars=30,
        disabled=pen.tool != "text",
        label_visibility="collapsed",
        **bound(pen, "text"),
    )
    st.slider("Noise", 0, 40, **bound(damage, "noise"))
    st.slider("Blur", 0.0, 5.0, step=0.25, **bound(damage, "blur"))
    st.slider("Contrast", 20, 300, step=5, format="%d%%", **bound(damage, "contrast"))
    with st.container(horizontal=True, gap="xsmall"):
        kept = damage.marks[:-1]
        st.button("Undo", disabled=not damage.marks, on_click=setattr, args=(damage, "marks", kept))
        st.button(
            "Start over",
            disabled=damage == Damage(),
            on_click=setattr,
            args=(subject, "damage", Damage()),
        )


def _plus_nodes(inspection: Inspection) -> None:
    steps = pyramid(inspection)
    show_picture(
        nodes_on_scan(steps.view, steps.levels[0]), f"Plus's {len(steps.features):,} nodes"
    )


def _answers(retrial: Retrial, inspection: Inspection) -> None:
    both = retrial.original, inspection
    with st.container(key="shifts", gap=None):
        for model in reversed(shipped_classifiers(inspection.modality)):  # the quickest first
            before, now = (statement(model, retrial.answer(model, x)) for x in both)
            _shift(model_title(model), (before.score, now.score), (before.label, now.label))
        first, last = map(retrial.reading, both)
        _shift(QUESTION, (first.score, last.score), (first.finding, last.finding), lead=True)
    st.caption(" ".join(["Each score for opacity: ○ before, ● now.", *inspection.notes]))


def _shift(
    name: str, scores: tuple[float, float], words: tuple[str, str], *, lead: bool = False
) -> None:
    dots = "".join(f'<i style="left: {score:.1%}"></i>' for score in scores)
    st.html(f"""
<div class="shift{" lead" * lead}">
  <span>{name}</span><span class="track">{dots}</span>
  <span>{escape(" → ".join(map(score_text, scores)))}</span>
  <span class="{"flipped" * (words[0] != words[1])}">{words[1]}</span>
</div>""")
