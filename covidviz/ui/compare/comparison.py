"""A comparison's tables, curves and gallery."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from covidviz.datasets.splits import subsample
from covidviz.diagnosis.embeddings import embed, place_on_map
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.evaluation.comparison import Comparison
from covidviz.exports.wording import model_title
from covidviz.metrics.classification import at_threshold, confusion, paired_difference
from covidviz.models.cards import ALL, Figure
from covidviz.models.checkpoints import Checkpoint
from covidviz.plots import curves
from covidviz.plots.scores import embedding_map
from covidviz.progress import track
from covidviz.ui.charts import download_csv, show_chart
from covidviz.ui.feedback import plain, showing_progress
from covidviz.ui.memory import remembered
from covidviz.ui.scan_grid import scan_grid

_MAPPED_SCANS = 200


def show_comparison(comparison: Comparison, checkpoints: Sequence[Checkpoint]) -> None:
    if seen := {model_title(name): n for name, n in comparison.seen_in_training.items() if n}:
        counts = ", ".join(f"{name} {count:,}" for name, count in seen.items())
        st.warning(
            plain(
                f"Some of these {len(comparison.samples):,} scans were in training data, which "
                f"flatters the figures: {counts}."
            )
        )
    _tables(comparison)
    if len(comparison.probabilities) > 1:
        _paired_test(comparison)
    _confusions(comparison)
    _curves(comparison)
    _gallery(comparison)
    if siamese := [x for x in checkpoints if x.card.spec.family.startswith("siamese")]:
        _embeddings(comparison, siamese)


@st.fragment
def _tables(comparison: Comparison) -> None:
    with st.spinner("Drawing intervals"):
        rows = remembered("table", comparison, comparison.table)
    with st.container(horizontal=True, vertical_alignment="center"):
        part = st.segmented_control(
            "Figures",
            ["Overall", "By class", "By source"],
            default="Overall",
            required=True,
            label_visibility="collapsed",
        )
        download_csv("Figures", rows, "covidviz-figures.csv")
        download_csv("Scans", comparison.scan_rows(), "covidviz-scans.csv")
        content = json.dumps({"figures": rows, "scans": comparison.scan_rows()})
        st.download_button(
            "JSON",
            content,
            "covidviz-comparison.json",
            on_click="ignore",
            icon=":material/download:",
        )
    table: dict[tuple[object, ...], dict[str, object]] = {}
    for row in rows:
        if (row["class"] != ALL) == (part == "By class") and (
            row["source"] == ALL or part == "By source"
        ):
            named = {"model": model_title(str(row["model"]))}
            named |= {x: str(row[x]) for x in ("class", "source") if x in part}
            figure = Figure.model_validate({x: row.get(x) for x in ("value", "low", "high")})
            table.setdefault(tuple(named.values()), dict(named))[
                str(row["figure"]).replace("_", " ")
            ] = f"{figure:.2f}"
    st.dataframe(pd.DataFrame(table.values()), hide_index=True, placeholder="")
    st.caption(
        "In brackets: 95% bootstrap intervals over patients. Overall figures average the classes "
        "evenly."
    )


@st.fragment
def _paired_test(comparison: Comparison) -> None:
    st.subheader("Is one better?", anchor=False)
    names = list(comparison.probabilities)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = st.selectbox("This model", names, 0, format_func=model_title, width=230)
        second = st.selectbox("Against", names, 1, format_func=model_title, width=230)
        right = (comparison.called(name) == comparison.column("label") for name in (first, second))
        test = paired_difference(next(right), next(right), comparison.column("patient"))
        verdict = "unlikely to be chance" if test["p_value"] < 0.05 else "could be chance"
        st.write(
            f"Accuracy differs by **{test['difference']:+.1%}** ({test['low']:+.1%} to "
            f"{test['high']:+.1%}). Paired permutation test over patients: p = "
            f"{test['p_value']:.2g}, so the gap {verdict}."
        )


def _confusions(comparison: Comparison) -> None:
    st.subheader("Confusion matrices", anchor=False)
    columns = st.columns(min(4, max(2, len(comparison.probabilities))))
    for number, name in enumerate(comparison.probabilities):
        with columns[number % len(columns)]:
            st.text(model_title(name))
            counts = confusion(
                comparison.column("label"), comparison.called(name), comparison.labels
            )
            show_chart(
                curves.confusion_matrix(counts, comparison.labels).update_layout(
                    height=260, margin_t=0
                ),
                f"confusion-{name}",
            )


@st.fragment
def _curves(comparison: Comparison) -> None:
    st.subheader("One class against the rest", anchor=False)
    truth = comparison.column("label")
    with st.container(horizontal=True, gap="large"):
        label = st.selectbox("Class", [x for x in comparison.labels if x in truth], width=230)
        threshold = st.slider("Call it from a probability of", 0.0, 1.0, 0.5, 0.01)
        prevalence = st.slider("Prevalence among your patients", 1, 99, 10, format="%d%%") / 100
    column = comparison.labels.index(label)
    scored = {
        model_title(x): (truth == label, p[:, column]) for x, p in comparison.probabilities.items()
    }
    rows = [
        {"Model": name, **at_threshold(*pair, threshold, prevalence)}
        for name, pair in scored.items()
    ]
    st.dataframe(pd.DataFrame(rows).style.format(precision=2, na_rep=""), hide_index=True)
    drawings = (curves.roc_curves, curves.precision_recall_curves, curves.calibration_plot)
    for place, draw in zip(st.columns(3), drawings, strict=True):
        with place:
            show_chart(draw(scored).update_layout(height=400), draw.__name__)


@st.fragment
def _gallery(comparison: Comparison) -> None:
    truth, names = comparison.column("label"), list(comparison.probabilities)
    stacked = np.stack([*comparison.probabilities.values()])
    called = np.stack([comparison.called(name) for name in names])

    def show(numbers: np.ndarray, key: str) -> None:
        def caption(i: int) -> str:
            calls = (
                f"{model_title(name)}: {call}"
                for name, call in zip(names, called[:, i], strict=True)
            )
            return f"Labelled {truth[i]}. {'; '.join(calls)}"

        scan_grid([(comparison.samples[i].path, caption(i)) for i in numbers], key)

    if len(names) > 1:
        st.subheader("Where they disagree most", anchor=False)
        order = np.argsort(-stacked.std(0).sum(1))
        show(order[(called != called[0]).any(0)[order]], "disagreement")
    st.subheader("Confident mistakes", anchor=False)
    model = names.index(st.selectbox("Made by", names, format_func=model_title, width=230))
    order = np.argsort(-stacked[model].max(1))
    show(order[(called[model] != truth)[order]], "mistake")


@st.fragment
def _embeddings(comparison: Comparison, checkpoints: Sequence[Checkpoint]) -> None:
    st.subheader("Embedding map", anchor=False)
    by_name = {checkpoint.name: checkpoint for checkpoint in checkpoints}
    checkpoint = by_name[
        st.selectbox("Siamese model", list(by_name), format_func=model_title, width=230)
    ]
    samples = subsample(comparison.samples, _MAPPED_SCANS)

    def place() -> np.ndarray:
        seen = (
            inspect_sample(s, checkpoint.card.spec.modality)
            for s in track(samples, "Placing scans")
        )
        return np.stack([place_on_map(checkpoint, embed(checkpoint, one)) for one in seen])

    with showing_progress():
        points = remembered("map", (comparison, checkpoint), place)
    show_chart(embedding_map(points, [sample.label for sample in samples]), "embeddings")
    st.caption(
        f"{len(samples)} of these scans, on the two main axes of the model's training embeddings."
    )
