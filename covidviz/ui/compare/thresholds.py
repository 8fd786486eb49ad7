"""One class against the rest: its curves, and a threshold on them."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from covidviz.errors import CovidvizError
from covidviz.evaluation.comparison import Comparison
from covidviz.evaluation.questions import OPACITY
from covidviz.evaluation.thresholds import choose_threshold, measured_at
from covidviz.exports.wording import model_title
from covidviz.models.cards import Measured
from covidviz.plots import curves
from covidviz.ui.charts import show_chart
from covidviz.ui.compare.tables import class_title, figure_cells, model_cell, show_table
from covidviz.ui.feedback import quiet, showing_progress
from covidviz.ui.memory import remembered

_FIGURES = ("sensitivity", "specificity", "positive_predictive_value", "negative_predictive_value")
_WAYS = ("For a sensitivity", "By hand")
_KEPT: dict[str, Any] = {"persist_state": "session"}
Points = Mapping[str, tuple[float, Measured | None]]  # by model: a threshold, and what it gives


def show_thresholds(comparison: Comparison, split: str) -> None:
    """A threshold by sensitivity or by hand, its figures, and the three curves."""
    counted, label = comparison.in_split(split), comparison.classes[0]
    with st.container(horizontal=True, gap="large", vertical_alignment="center"):
        if comparison.classes != OPACITY:
            label = st.selectbox("Class", comparison.classes, format_func=class_title, width=200)
        way = st.segmented_control(
            "Threshold", _WAYS, default=_WAYS[0], required=True, key="compare-way", **_KEPT
        )
        if way == _WAYS[0]:
            wanted = _percent("Wanted sensitivity", 50, 100, 90)
        else:
            wanted = st.slider("From a score of", 0.0, 1.0, 0.5, 0.01, key="compare-score", **_KEPT)
        prevalence = _percent("Prevalence among your patients", 1, 99, 10)

    points: Points
    if way == _WAYS[0]:
        points = _chosen_on_validation(comparison, split, label, wanted, prevalence)
    else:
        points = {
            name: (wanted, measured_at(outcomes, wanted, of=label, prevalence=prevalence))
            for name, outcomes in counted.items()
        }
    show_table(
        [
            {"Model": model_cell(name), "Threshold": f"{value:.3g}", **figure_cells(x, _FIGURES)}
            for name, (value, x) in points.items()
        ]
    )
    scored = {model_title(x): y.scored.one_against_the_rest(label) for x, y in counted.items()}
    marks = {model_title(name): x.figures for name, (_, x) in points.items() if x}
    drawn = {
        "roc": curves.roc_curves(scored, marks),
        "precision": curves.precision_recall_curves(scored).update_layout(showlegend=False),
        "calibration": curves.calibration_plot(scored).update_layout(showlegend=False),
    }
    drawn["roc"].update_layout(legend={"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"})
    for column, (key, figure) in zip(st.columns([5, 3, 3]), drawn.items(), strict=True):
        with column:
            show_chart(figure.update_layout(height=340), key)


def _percent(label: str, least: int, most: int, usual: int) -> float:
    key = f"compare-{label}"
    return st.slider(label, least, most, usual, format="%d%%", key=key, **_KEPT) / 100


def _chosen_on_validation(
    comparison: Comparison, split: str, label: str, sensitivity: float, prevalence: float
) -> Points:
    count = len(comparison.selection.validation)
    if not count or split == "val":
        st.info("A threshold is chosen on val, and measured on another split.")
        return {}
    if st.session_state.get("compare-validating") != comparison.selection:
        agreed = {"compare-validating": comparison.selection}
        title = f"Choose it on {count:,} val scans"
        st.button(title, type="primary", on_click=st.session_state.update, args=(agreed,))
        return {}
    with showing_progress():
        validation = remembered("validation", comparison, comparison.validation)
    points, positives = {}, []
    for name, outcomes in comparison.in_split(split).items():
        try:
            found = choose_threshold(
                validation[name],
                outcomes,
                sensitivity,
                of=label,
                prevalence=prevalence,
                include_seen=comparison.include_seen,
            )
        except CovidvizError as error:
            quiet(str(error))
        else:
            points[name] = found.value, found.figures.get(split)
            positives.append(found.positives)
    if positives:
        counts = " to ".join(f"{x:,}" for x in sorted({min(positives), max(positives)}))
        rest = "the rest of the dataset" if comparison.dataset.unsplit else split
        quiet(f"Chosen on {counts} positive scans of val, and measured on {rest}.")
    return points
