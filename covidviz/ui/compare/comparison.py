"""A comparison: its summary, and the tabs that go into it."""

import json

import streamlit as st

from covidviz.evaluation.comparison import Comparison
from covidviz.evaluation.questions import OPACITY
from covidviz.evaluation.tables import figure_rows, scan_rows
from covidviz.exports.wording import model_title
from covidviz.ui.charts import download_csv
from covidviz.ui.compare.breakdowns import show_classes, show_embeddings, show_pair, show_sources
from covidviz.ui.compare.browser import show_browser, show_refused
from covidviz.ui.compare.tables import figure_cells, model_cell, show_table
from covidviz.ui.compare.thresholds import show_thresholds
from covidviz.ui.feedback import quiet, showing_errors

_OF_OPACITY = (
    *("auc", "sensitivity", "specificity"),
    *("opacity_accuracy", "calibration_error", "inconclusive"),
)
_OF_CLASSES = ("accuracy", "balanced_accuracy", "mean_precision", "mean_f1", "mean_auc")


@st.fragment
def show_comparison(comparison: Comparison, command: str) -> None:
    """The summary of one split, the downloads, and the tabs that apply."""
    present = [*dict.fromkeys(sample.split or "" for sample in comparison.selection.samples)]
    present.sort(key=["test", "external", "val", "train"].index)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Results on", anchor=False, width="content")
        split = st.segmented_control(
            "Results on",
            present,
            default=present[0],
            required=True,
            key=f"compare-split-{present}",
            label_visibility="collapsed",
            persist_state="session",
        )
        st.space("stretch")
        _downloads(comparison, command)
    with st.spinner("Drawing intervals"):
        _summary(comparison, split)

    parts = {"Mistakes": show_browser, "Curves and threshold": show_thresholds}
    if len(comparison.outcomes) > 1:
        parts["Is one better?"] = show_pair
    if comparison.classes != OPACITY:
        parts["By class"] = show_classes
    if len({sample.source for sample in comparison.selection.samples}) > 1:
        parts["By source"] = show_sources
    if any(outcomes.embeddings.size for outcomes in comparison.outcomes.values()):
        parts["Embeddings"] = show_embeddings
    if comparison.refused:
        parts["Refused"] = show_refused
    if not comparison.in_split(split):
        st.info("Every model was trained on all of these scans, so nothing is left to measure.")
        return
    tabs = st.tabs([*parts], key="compare-tab", on_change="rerun")
    for tab, show in zip(tabs, parts.values(), strict=True):
        if tab.open:
            with tab, showing_errors():
                show(comparison, split)


def _summary(comparison: Comparison, split: str) -> None:
    of_opacity = comparison.classes == OPACITY
    rows = []
    for name, figures in comparison.figures.items():
        cells = figure_cells(
            figures.get(split, {}).get("all"), _OF_OPACITY if of_opacity else _OF_CLASSES
        )
        outcomes = comparison.outcomes[name]
        seen = int(outcomes.seen[outcomes.column("split") == split].sum())
        fate = f":orange[{seen:,}, counted]" if comparison.include_seen else f"{seen:,}, left out"
        scans = {"Scans": cells.pop("Scans"), "Seen in training": fate if seen else ""}
        rows.append({"Model": model_cell(name), **scans, **cells})
    show_table(rows)

    notes = [comparison.selection.note, "Beside each figure is its 95% interval over patients."]
    if of_opacity:
        notes.append("A scan is called opacity from a score of 0.5, even if it reads inconclusive.")
    for name, outcomes in comparison.outcomes.items():
        if missing := len(comparison.selection.samples) - len(outcomes.samples):
            notes.append(f"{model_title(name)} has no answer for {missing:,} of them.")
    if not all(outcomes.measure.trained() for outcomes in comparison.outcomes.values()):
        notes.append("What an outside model was trained on is unknown.")
    if refused := len(comparison.refused):
        notes.append(f"The figures take in {refused:,} that Diagnose would refuse.")
    if unreadable := len(comparison.dataset.unreadable):
        notes.append(f"{unreadable:,} more files can't be read.")
    quiet(" ".join(notes))


def _downloads(comparison: Comparison, command: str) -> None:
    def as_json() -> str:
        records = [comparison.record(name) for name in comparison.outcomes]
        return "\n".join(json.dumps(x, default=lambda y: y.model_dump()) for x in records)

    download_csv("Figures", lambda: figure_rows(comparison), "covidviz-figures.csv")
    download_csv("Scans", lambda: scan_rows(comparison), "covidviz-scans.csv")
    st.download_button(
        "JSON", as_json, "covidviz-evaluate.jsonl", on_click="ignore", icon=":material/download:"
    )
    with st.popover("Command", icon=":material/terminal:"):
        st.code(command, language="bash", wrap_lines=True)
