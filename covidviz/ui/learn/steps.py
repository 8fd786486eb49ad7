"""The steps in their order, each with an address of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from covidviz.ui.feedback import showing_errors
from covidviz.ui.learn import graph_steps
from covidviz.ui.learn.break_it import break_it
from covidviz.ui.learn.labs import why_99_can_be_false
from covidviz.ui.learn.message_passing import message_passing
from covidviz.ui.learn.plus import graph_that_works
from covidviz.ui.learn.prevalence import why_95_is_not_enough
from covidviz.ui.learn.quiz import quiz
from covidviz.ui.learn.siamese import siamese_learning
from covidviz.ui.learn.subject import choose_subject

_CHOICE, _LAST_SHOWN = "learn-step", "learn-last-step"


@dataclass(frozen=True)
class Step:
    """One lesson. `show` takes the subject, if it is `on_a_picture`."""

    tab: str
    title: str
    show: Callable[..., None]
    on_a_picture: bool = True


STEPS = {
    "edges": Step("Edges", "From pixels to edges", graph_steps.pixels_to_edges),
    "nodes": Step("Nodes", "From edges to nodes", graph_steps.edges_to_nodes),
    "graph": Step("Graph", "From nodes to a graph", graph_steps.nodes_to_graph),
    "messages": Step("Message passing", "From a graph to an answer", message_passing),
    "plus": Step("Plus", "A graph that works", graph_that_works),
    "siamese": Step("Siamese", "Learning from pairs", siamese_learning),
    "break-it": Step("Break it", "Break the models", break_it),
    "labs": Step("False 99%", "Why 99% can be false", why_99_can_be_false, False),
    "prevalence": Step("Prevalence", "Why 95% isn't enough", why_95_is_not_enough, False),
    "quiz": Step("Quiz", "You against the models", quiz, False),
}
_NAMES = list(STEPS)


def _go_to(name: str) -> None:
    st.query_params["step"] = name


def _current() -> str:
    """The address decides, so that links, a reload and the browser's Back all work."""
    has_returned = _CHOICE not in st.session_state and "step" not in st.query_params
    if has_returned and st.session_state.get(_LAST_SHOWN, _NAMES[0]) != _NAMES[0]:
        _go_to(st.session_state[_LAST_SHOWN])
    name = st.query_params.get("step", "")
    name = st.session_state[_LAST_SHOWN] = name if name in STEPS else _NAMES[0]
    if st.session_state.get(_CHOICE) != name:
        st.session_state[_CHOICE] = name
    return name


def show_lesson() -> None:
    """The step that the address names, with the ways to the others."""
    st.html(Path(__file__).with_name("learn.css"))
    name = _current()
    step, number = STEPS[name], _NAMES.index(name)
    with st.container(horizontal=True, vertical_alignment="center", key="lesson-heading"):
        st.title(step.title, anchor=False)
        chooser = st.container(horizontal=True, width="content")
        buttons = st.container(horizontal=True, width="content")
        for label, target in (("Back", number - 1), ("Next", number + 1)):
            buttons.button(
                label,
                key=f"learn-{label}-{name}",
                type="primary" if label == "Next" else "secondary",
                disabled=target not in range(len(STEPS)),
                on_click=_go_to,
                args=(_NAMES[target % len(STEPS)],),
            )
    st.segmented_control(
        "Step",
        _NAMES,
        required=True,
        format_func=lambda name: f"{_NAMES.index(name) + 1} {STEPS[name].tab}",
        key=_CHOICE,
        on_change=lambda: _go_to(st.session_state[_CHOICE]),
        label_visibility="collapsed",
        width="stretch",
    )
    with st.container(key="lesson"), showing_errors():
        if not step.on_a_picture:
            step.show()
            return
        with chooser:
            load = choose_subject()
        subject = load()
        if notes := subject.inspection.notes:
            st.caption(" ".join(notes))
        step.show(subject)
