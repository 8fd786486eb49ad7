"""A training run's curves, and its results on the test scans."""

from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from covidviz.jobs.runs import Run
from covidviz.metrics.classification import confusion
from covidviz.models.cards import Measured
from covidviz.models.checkpoints import Checkpoint
from covidviz.models.families import CLASSIFIERS
from covidviz.plots.curves import confusion_matrix, roc_curves, training_curves
from covidviz.ui.charts import show_chart
from covidviz.ui.feedback import plain
from covidviz.ui.scan_grid import scan_grid
from covidviz.ui.train.devices import show_checks

_HEADLINE = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC, any finding",
}


def show_curves(run: Run) -> None:
    """The losses, and the accuracy or Dice, of each epoch so far."""
    if history := run.read("history"):
        is_classifier = "accuracy" in history[0]["train"]
        endings = ("_loss", "accuracy") if is_classifier else ("loss", "dice")
        for column, ending in zip(st.columns(2), endings, strict=True):
            with column:
                show_chart(training_curves(history, ending), f"curves{ending}")


def show_results(run: Run) -> None:
    """What an ended run measured: on `test`, or else on `val`."""
    if run.job.checks_devices:
        show_checks(run)
    elif results := run.read("results"):
        _show_test(results)
    elif (saved := run.read("saved")) and not run.can_resume:
        _show_validation(run, Checkpoint(Path(saved)))


def _show_validation(run: Run, checkpoint: Checkpoint) -> None:
    """For a model that its run didn't test."""
    is_tested = run.job.recipe and run.job.recipe.model in CLASSIFIERS and not run.job.output
    why = "The dataset has no test scans for it" if is_tested else "Its run doesn't test it"
    st.subheader("Not tested", anchor=False)
    st.info(
        f"{why}, so nothing says yet how it does on new patients. Measure it on other scans, on "
        "Compare or with `covidviz evaluate`."
    )
    if not checkpoint.folder.is_dir():  # renamed or deleted since
        return
    with st.container(horizontal=True):
        for name, value in checkpoint.card.validation.items():
            st.metric(f"Validation {plain(name.replace('_', ' '))}", f"{value:.2f}", border=True)
    st.caption("The validation scans guided the training, so these figures flatter the model.")


def _show_test(results: dict[str, Any]) -> None:
    measured = Measured.model_validate(results["measured"])
    labels, truth = results["labels"], np.array(results["truth"])
    probabilities = np.array(results["probabilities"])
    called = np.array(labels)[probabilities.argmax(1)]

    st.subheader(f"On {measured.scans:,} test scans", anchor=False)
    if left_out := results.get("left_out_as_seen"):
        st.caption(f"{left_out} more are left out, as its starting weights were trained on them.")
    if seen := results.get("seen_in_training"):  # release 0.1.0 counted them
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
