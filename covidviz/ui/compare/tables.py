"""Figures with their intervals, as tables."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from covidviz.exports.wording import model_title
from covidviz.models.cards import Figure, Measured
from covidviz.plots.style import label_title
from covidviz.ui.feedback import plain

TITLES = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "opacity_accuracy": "Opacity accuracy",
    "calibration_error": "Calibration error",
    "inconclusive": "Inconclusive",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "mean_precision": "Mean precision",
    "mean_f1": "Mean F1",
    "mean_auc": "Mean AUC of classes",
    "positive_predictive_value": "Positive predictive value",
    "negative_predictive_value": "Negative predictive value",
}


def class_title(name: str) -> str:
    """A class of a question, as people write it."""
    return "Clear" if name == "clear" else label_title(name)


def model_cell(name: str) -> str:
    """A model's title, safe as Markdown."""
    return plain(model_title(name))


def figure_cell(figure: Figure | None) -> str:
    """Markdown: a value and its interval, or nothing."""
    if figure is None:
        return ""
    interval = "" if figure.low is None else f" :gray[({figure.low:.2f}–{figure.high:.2f})]"
    return f"**{figure.value:.2f}**{interval}"


def figure_cells(measured: Measured | None, names: Sequence[str]) -> dict[str, str]:
    """The number of scans, and a cell for each of the named figures, by title."""
    figures = measured.figures if measured else {}
    cells = {TITLES[name]: figure_cell(figures.get(name)) for name in names}
    return {"Scans": f"{measured.scans if measured else 0:,}", **cells}


def show_table(rows: Sequence[Mapping[str, str]]) -> None:
    """Cells are Markdown. A column with nothing in it is left out."""
    if rows:
        table = pd.DataFrame(rows).fillna("")
        st.table(table.loc[:, (table != "").any()], border="horizontal", hide_index=True)
