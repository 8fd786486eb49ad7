"""Pieces that several lessons use."""

from html import escape
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from covidviz.diagnosis.answers import Answer
from covidviz.diagnosis.inspection import Inspection
from covidviz.exports.wording import KIND_CAVEAT, score_text, statement
from covidviz.plots.style import label_markup
from covidviz.ui.cards import probability_bars
from covidviz.ui.charts import show_chart
from covidviz.ui.feedback import plain


def bound(owner: object, field: str) -> dict[str, Any]:
    """A widget's options, so that it shows and sets a field, which outlasts the widget."""
    key = f"learn-{field}"
    if key not in st.session_state or st.session_state[key] != getattr(owner, field):
        st.session_state[key] = getattr(owner, field)
    return {"key": key, "on_change": lambda: setattr(owner, field, st.session_state[key])}


def is_refused(inspection: Inspection, what: str = "this picture") -> bool:
    """If so, it says why. What Diagnose refuses gets no answer in a lesson either."""
    if inspection.refusal:
        st.warning(
            plain(f"No model answers for {what}. {inspection.refusal}"), icon=":material/block:"
        )
    return inspection.refusal is not None


def show_answer(model: str, answer: Answer) -> None:
    """One model's answer, in the words of its card on Diagnose."""
    said = statement(model, answer)
    kinds = ""
    if said.guesses_kind:
        bars = probability_bars(said.classes, shipped=False)
        kinds = f'<div class="quiet">{KIND_CAVEAT}:</div>{bars}'
    score = escape(score_text(said.score))
    st.html(f'<div class="said"><b>{label_markup(said.label)}</b>, score {score}</div>{kinds}')


def show_lesson_chart(figure: go.Figure, key: str) -> None:
    """With lettering for a projector."""
    font = {"size": 15}
    lettering = {"tickfont": font, "title_font": font}
    show_chart(figure.update_layout(legend_font=font, xaxis=lettering, yaxis=lettering), key)
