"""From a folder of scans to a working model."""

import streamlit as st

from covidviz.datasets.store import stored_folder
from covidviz.jobs.runs import all_runs
from covidviz.ui.access import may_manage
from covidviz.ui.classes import choose_classes
from covidviz.ui.dataset_choice import choose_dataset, opened
from covidviz.ui.deleting import show_deleted
from covidviz.ui.feedback import showing_errors
from covidviz.ui.memory import remembered
from covidviz.ui.navigation import ensure_navigation
from covidviz.ui.runs import show_deleted_runs, show_runs, starts
from covidviz.ui.train.audit import show_audit, show_refusals
from covidviz.ui.train.devices import check_devices_button
from covidviz.ui.train.library import show_library
from covidviz.ui.train.results import show_curves, show_results
from covidviz.ui.train.setup import show_setup

ensure_navigation()

st.title("Train a model", anchor=False)
if not may_manage():
    st.info("On this server, only those named in COVIDVIZ_TRAINERS may train or delete.")
    st.stop()

started = starts()  # first, as it waits for a run that is just being made
runs = [run for run in all_runs() if not run.job.experiment]
if started.unseen in runs:
    st.session_state["train-part"] = "Runs"
st.session_state.setdefault(
    "train-part", "Runs" if any(run.is_active for run in runs) else "New run"
)
with st.container(horizontal=True, horizontal_alignment="distribute"):
    part = st.segmented_control(
        "Part",
        ["New run", "Runs", "Your models"],
        required=True,
        key="train-part",
        label_visibility="collapsed",
    )
    check_devices_button()

with showing_errors():
    if part == "Your models":
        show_library()
    elif part == "Runs":
        if runs:
            show_runs(runs, live=show_curves, ended=show_results)
        else:
            st.caption("No runs yet.")
        show_deleted_runs()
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
        show_deleted(stored_folder())
