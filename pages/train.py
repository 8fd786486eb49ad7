"""From a folder of scans to a working model."""

import streamlit as st

from covidviz.jobs.runs import Run, all_runs
from covidviz.ui.access import may_manage
from covidviz.ui.classes import choose_classes
from covidviz.ui.dataset_choice import choose_dataset, opened
from covidviz.ui.feedback import plain, showing_errors
from covidviz.ui.memory import remembered
from covidviz.ui.navigation import ensure_navigation
from covidviz.ui.runs import show_runs
from covidviz.ui.train.audit import show_audit, show_refusals
from covidviz.ui.train.library import show_library
from covidviz.ui.train.results import show_curves, show_results
from covidviz.ui.train.setup import show_setup


def _show_progress(run: Run) -> None:
    if notice := run.read("notice"):
        st.info(plain(notice))
    show_curves(run)


ensure_navigation()

st.title("Train a model", anchor=False)
if not may_manage():
    st.info("On this server, only those named in COVIDVIZ_TRAINERS may train or delete.")
    st.stop()

runs = [run for run in all_runs() if run.job.recipe]
if "show-run" in st.session_state:
    st.session_state["train-part"] = "Runs"
st.session_state.setdefault(
    "train-part", "Runs" if any(run.is_active for run in runs) else "New run"
)
part = st.segmented_control(
    "Part",
    ["New run", "Runs", "Your models"],
    required=True,
    key="train-part",
    label_visibility="collapsed",
)

with showing_errors():
    if part == "Your models":
        show_library()
    elif part == "Runs" and runs:
        show_runs(runs, live=_show_progress, ended=show_results)
    elif part == "Runs":
        st.caption("No runs yet.")
    elif path := choose_dataset("train-dataset"):
        whole = opened(path)
        st.subheader("Audit", anchor=False)
        left_out, merged = choose_classes(sorted({s.label for s in whole.readable}), str(path))
        dataset = remembered(
            "selection",
            (whole, left_out, merged),
            lambda: whole.select(leave_out=left_out, merge=merged),
        )
        if not show_audit(dataset, path).obstacle:
            doubted = st.container()
            st.subheader("Settings", anchor=False)
            modality = show_setup(whole, path, {"leave_out": left_out, "merge": merged})
            with doubted:  # filled last, as it takes longest
                show_refusals(dataset, path, modality)
    elif not st.session_state.get("train-dataset"):
        st.caption(
            "Upload a zip or a folder with one folder for each class, or with a CSV file that "
            "names the images. Or choose a phantom set, to try training with no data at all."
        )
