"""A training run's curves, and its results on the test scans."""

from pathlib import Path

import numpy as np
import streamlit as st

from covidviz.jobs.runs import Run
from covidviz.metrics.classification import confusion
from covidviz.models.cards import Measured
from covidviz.plots.curves import confusion_matrix, roc_curves, training_curves
from covidviz.ui.charts import show_chart
from covidviz.ui.scan_grid import scan_grid

_HEADLINE = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC, any finding",
}


def show_curves(run: Run) -> None:
    if history := run.read("history"):
        for column, ending in zip(st.columns(2), ("_loss", "accuracy"), strict=True):
            with column:
                show_chart(training_curves(history, ending), f"curves{ending}")


def show_results(run: Run) -> None:
    if not (results := run.read("results")):
        return
    measured = Measured.model_validate(results["measured"])
    labels, truth = results["labels"], np.array(results["truth"])
    probabilities = np.array(results["probabilities"])
    called = np.array(labels)[probabilities.argmax(1)]

    st.subheader(f"On {measured.scans:,} test scans", anchor=False)
    if seen := results["seen_in_training"]:
        st.warning(
            f"{seen} of them were seen by this model or its starting weights, which flatters "
            "these figures."
        )
    with st.container(horizontal=True):
        for name, title in _HEADLINE.items():
            if figure := measured.figures.get(name):
                interval = (
                    f"95% interval {figure.low:.2f} to {figure.high:.2f}"
                    if figure.low is not None
                    else None
                )
                st.metric(
                    title, f"{figure.value:.2f}", interval, "off", delta_arrow="off", border=True
                )
    if measured.figures["accuracy"].value >= 0.99:
        st.info(
            "A figure this high more often means a shortcut or a leak than a good model. Try "
            "scans from elsewhere."
        )
    left, right = st.columns(2)
    with left:
        show_chart(confusion_matrix(confusion(truth, called, labels), labels), "confusion")
    with right:
        scored = {label: (truth == label, probabilities[:, i]) for i, label in enumerate(labels)}
        show_chart(roc_curves(scored), "roc")

    st.subheader("Worst mistakes", anchor=False)
    sureness = probabilities.max(1)
    wrong = [i for i in np.argsort(-sureness) if called[i] != truth[i]]
    captions = [
        (Path(results["paths"][i]), f"{truth[i]}, called {called[i]} ({sureness[i]:.0%})")
        for i in wrong
    ]
    scan_grid(captions, "mistake")
