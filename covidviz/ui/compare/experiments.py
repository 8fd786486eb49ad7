"""The papers' experiments: the stored results, and running one anew."""

import pandas as pd
import streamlit as st

from covidviz.jobs.requests import experiment_command, experiment_job
from covidviz.jobs.runs import Run, all_runs
from covidviz.papers.experiments import EXPERIMENTS, check_experiment
from covidviz.papers.options import Experiment
from covidviz.papers.results import Result, stored_results
from covidviz.plots.curves import bars, lines
from covidviz.ui.access import may_manage
from covidviz.ui.charts import show_chart
from covidviz.ui.classes import choose_classes
from covidviz.ui.dataset_choice import choose_dataset, chosen_columns, opened
from covidviz.ui.feedback import quiet, showing_errors, showing_progress
from covidviz.ui.runs import show_deleted_runs, show_runs, start_run, starts

_MEANS = {x: f"mean {x}" for x in ("precision", "recall", "specificity", "f1", "auc")}


def show_experiments() -> None:
    """One experiment's claim and stored results, a form to run it, and its runs."""
    name = st.selectbox(
        "Experiment",
        list(EXPERIMENTS),
        format_func=lambda x: EXPERIMENTS[x].title,
        key="experiment",
        persist_state="session",
    )
    st.info(f"**The paper's claim.** {EXPERIMENTS[name].claim}")
    if stored := {x.dataset: x for x in stored_results() if x.experiment == name}:
        dataset = st.pills(
            "What we measured on", list(stored), default=next(iter(stored)), required=True
        )
        _show_result(stored[dataset], "stored")
        st.code(stored[dataset].command, language="bash", wrap_lines=True)
    if may_manage():
        st.subheader("Run it yourself", anchor=False)
        with showing_errors():
            _offer_run(name)
    show_deleted_runs()
    if runs := [run for run in all_runs() if run.job.experiment and run.job.name == name]:
        show_runs(runs, live=lambda run: None, ended=_show_run)


def _show_run(run: Run) -> None:
    job = run.job
    assert job.experiment
    if result := run.read("results"):
        _show_result(Result.model_validate(result), "run")
    # The stored command names only the folders, and an upload lies where no terminal starts.
    command = experiment_command(job.experiment, job.datasets, job.columns)
    st.code(command if may_manage() else job.command, language="bash", wrap_lines=True)


def _show_result(result: Result, key: str) -> None:
    if result.not_run:
        st.warning(
            f"{len(result.not_run)} of {len(result.rows)} rows were not run: their ImageNet "
            "weights could not be fetched."
        )
    table = pd.DataFrame(result.rows).round(3).rename(columns=_MEANS)
    st.dataframe(table, hide_index=True, placeholder="")
    for number, (column, plot) in enumerate(
        zip(st.columns(len(result.plots)), result.plots, strict=True)
    ):
        with column:
            figure = (
                bars(plot.series, plot.y)
                if plot.kind == "bars"
                else lines(plot.series, plot.x, plot.y)
            )
            show_chart(figure, f"{key}-plot-{number}")
    quiet(f"Setting: {result.setting}.")


def _offer_run(name: str) -> None:
    paths = [choose_dataset("experiment-dataset")]
    if name == "cross-dataset":
        paths.append(
            choose_dataset(
                "experiment-other", label="Second dataset, unless the first has two sources"
            )
        )
    if not (chosen := [path for path in paths if path]):
        return
    labels = sorted({sample.label for path in chosen for sample in opened(path).readable})
    left_out, merged = choose_classes(labels, str(chosen))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scans = st.number_input("Most scans to use", 20, None, 300, 100, placeholder="all")
        epochs = st.number_input("Epochs", 1, 200, None, placeholder="the paper's")
        size = st.selectbox("Image size", [64, 128, 224], 0 if name.startswith("siamese") else 2)
        is_asked = st.button("Add to the queue", key=f"queue-{starts().count}", type="primary")
    if is_asked:
        options = Experiment(
            name=name,
            leave_out=tuple(left_out),
            merge=merged,
            scans=scans,
            epochs=epochs,
            size=size,
        )
        columns = {role: x for path in chosen for role, x in chosen_columns(path).items()}
        with showing_progress():
            check_experiment(options, chosen, columns)
        job = experiment_job(options, chosen, columns=columns)
        if same := [run for run in all_runs() if run.job == job and run.is_active]:
            starts().unseen = same[0]
        else:
            start_run(job)
        st.rerun()
