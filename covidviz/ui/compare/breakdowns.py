"""A comparison by class and by source, its paired test and its embeddings."""

from collections.abc import Sequence

import numpy as np
import streamlit as st
import torch

from covidviz.diagnosis.embeddings import place_on_map
from covidviz.evaluation.comparison import Comparison
from covidviz.evaluation.questions import OPACITY
from covidviz.exports.wording import model_title
from covidviz.metrics.classification import PER_CLASS, paired_auc_difference, paired_difference
from covidviz.models.cards import ALL
from covidviz.plots.scores import embedding_map
from covidviz.ui.charts import show_chart
from covidviz.ui.compare.tables import (
    class_title,
    figure_cell,
    figure_cells,
    model_cell,
    show_table,
)
from covidviz.ui.feedback import plain

_MOST_POINTS = 2000


def choose_model(label: str, names: Sequence[str], key: str, index: int = 0) -> str:
    """A box of models, whose choice outlasts a visit to another page."""
    return st.selectbox(
        label, names, index, model_title, key=f"compare-{key}", width=230, persist_state="session"
    )


def show_classes(comparison: Comparison, split: str) -> None:
    """Each model's figures for each class against the rest."""
    rows = []
    for label in comparison.classes:
        for name in comparison.in_split(split):
            figures = comparison.figures[name][split][ALL].figures
            cells = {x: figure_cell(figures.get(f"{x}_{label}")) for x in PER_CLASS}
            titled = {x.upper() if x in ("f1", "auc") else x.title(): y for x, y in cells.items()}
            rows.append({"Class": plain(class_title(label)), "Model": model_cell(name), **titled})
    show_table(rows)
    st.caption("Each class is set against all the others.")


def show_sources(comparison: Comparison, split: str) -> None:
    """Each model's figures on each source."""
    names = ("auc", "sensitivity", "specificity")
    shown = names if comparison.classes == OPACITY else ("accuracy", "balanced_accuracy")
    rows = [
        {"Source": plain(source), "Model": model_cell(name), **figure_cells(measured, shown)}
        for name, figures in comparison.figures.items()
        for source, measured in figures.get(split, {}).items()
        if source != ALL
    ]
    show_table(sorted(rows, key=lambda row: row["Source"]))
    st.caption(
        "A figure is blank where a source lacks the class that it needs."
        if rows
        else "This split has a single source."
    )


def show_pair(comparison: Comparison, split: str) -> None:
    """The gap between two models, and whether it could be chance."""
    names = [*comparison.outcomes]
    with st.container(horizontal=True):
        first = choose_model("This model", names, "first")
        second = choose_model("Against", [x for x in names if x != first], "second")
    one, other = comparison.paired(first, second, split)
    if not one.samples:
        st.info("No scan is new to both of these models.")
        return
    patients, of_opacity = one.column("patient"), comparison.classes == OPACITY
    kind = "that both answered" if comparison.include_seen else "that are new to both"
    lines = [f"On the {len(patients):,} scans {kind}:", ""]
    positive, scores = one.scored.one_against_the_rest(comparison.classes[0])
    rival = other.scored.probabilities[:, 0]
    if of_opacity and (gap := paired_auc_difference(positive, scores, rival, patients)):
        lines.append(
            f"- AUC differs by **{gap['difference']:+.3f}** ({gap['low']:+.3f} to "
            f"{gap['high']:+.3f}), which {_verdict(gap['low'] * gap['high'] > 0)}."
        )
    test = paired_difference(one.scored.right, other.scored.right, patients)
    lines.append(
        f"- {'Opacity accuracy' if of_opacity else 'Accuracy'} differs by "
        f"**{test['difference']:+.1%}** ({test['low']:+.1%} to {test['high']:+.1%}), which "
        f"{_verdict(test['p_value'] < 0.05)}: p = {test['p_value']:.2g} in a paired permutation "
        "test over patients."
    )
    st.markdown("\n".join(lines))


def _verdict(is_clear: bool) -> str:
    return "is unlikely to be chance" if is_clear else "could be chance"


def show_embeddings(comparison: Comparison, split: str) -> None:
    """The scans on a Siamese model's map, by their true class."""
    siamese = {name: x for name, x in comparison.in_split(split).items() if x.embeddings.size}
    if not siamese:
        st.info("No scan of this split is new to a Siamese model.")
        return
    outcomes = siamese[choose_model("Siamese model", [*siamese], "siamese")]
    shown = np.random.default_rng(0).permutation(len(outcomes.samples))[:_MOST_POINTS]
    (checkpoint,) = outcomes.measure.trained()
    points = place_on_map(checkpoint, torch.from_numpy(outcomes.embeddings[shown]))
    labels = [comparison.classes[number] for number in outcomes.scored.truth[shown]]
    show_chart(embedding_map(points, labels), "embeddings")
    st.caption(f"{len(shown):,} scans, on the two main axes of the model's training embeddings.")
