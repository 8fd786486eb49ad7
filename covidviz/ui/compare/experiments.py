"""The papers' experiments: the stored results, and running one anew."""

import pandas as pd
import streamlit as st

from covidviz.jobs.requests import experiment_job
from covidviz.jobs.runs import Run, all_runs
from covidviz.jobs.worker import launch
from covidviz.papers.experiments import EXPERIMENTS
from covidviz.papers.options import Experiment
from covidviz.papers.results import Result, stored_results
from covidviz.plots.curves import bars, lines
from covidviz.ui.access import may_manage
from covidviz.ui.charts import show_chart
from covidviz.ui.classes import choose_classes
from covidviz.ui.dataset_choice import choose_dataset, chosen_columns, opened
from covidviz.ui.feedback import quiet
from covidviz.ui.runs import show_runs


def show_experiments() -> None:
    name = st.selectbox("Experiment", list(EXPERIMENTS), format_func=lambda x: EXPERIMENTS[x].title)
    st.info(f"**The paper's claim.** {EXPERIMENTS[name].claim}")
    if stored := {x.dataset: x for x in stored_results() if x.experiment == name}:
        dataset = st.pills(
            "What we measured on", list(stored), default=next(iter(stored)), required=True
        )
        _show_result(stored[dataset], "stored")
    if may_manage():
        st.subheader("Run it yourself", anchor=False)
        _order(name)
    if runs := [run for run in all_runs() if run.job.experiment and run.job.name == name]:
        show_runs(runs, live=lambda run: None, ended=_show_run)


def _show_run(run: Run) -> None:
    if result := run.read("results"):
        _show_result(Result.model_validate(result), "run")


def _show_result(result: Result, key: str) -> None:
    st.dataframe(pd.DataFrame(result.rows).round(3), hide_index=True, placeholder="")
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
    st.code(result.command, language="bash", wrap_lines=True)


def _order(name: str) -> None:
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
        if st.button("Add to the queue", type="primary"):
            options = Experiment(
                name=name,
                leave_out=tuple(left_out),
                merge=merged,
                scans=scans,
                epochs=epochs,
                size=size,
            )
            columns = {role: x for path in chosen for role, x in chosen_columns(path).items()}
            run = Run.create(experiment_job(options, chosen, columns=columns))
            launch(run)
            st.session_state["show-run"] = run.folder.name
