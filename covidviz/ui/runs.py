"""Watching runs. Their state is on disk, so this survives a reload and a restart."""

from collections.abc import Callable, Sequence

import streamlit as st

from covidviz.jobs.runs import Run
from covidviz.jobs.worker import launch
from covidviz.ui.access import may_manage
from covidviz.ui.feedback import plain, showing_errors

_STATES = {
    "queued": "Waiting for its turn.",
    "interrupted": "Interrupted. It can resume from its last finished epoch.",
    "stopped": "Stopped early. The best epoch so far was kept.",
    "finished": "Finished.",
}


def show_runs(
    runs: Sequence[Run], *, live: Callable[[Run], None], ended: Callable[[Run], None]
) -> None:
    """One run at a time: `live` is redrawn while it goes on, and `ended` shows its results."""
    by_name = {run.folder.name: run for run in runs}
    if (wanted := st.session_state.pop("show-run", None)) in by_name:
        st.session_state["run"] = wanted
    titles = {
        name: f"{run.job.name}, {run.created:%Y-%m-%d %H:%M:%S} UTC"
        for name, run in by_name.items()
    }
    run = by_name[st.selectbox("Run", list(by_name), format_func=titles.__getitem__, key="run")]
    active = run.is_active

    @st.fragment(run_every=1 if active else None)
    def monitor() -> None:
        if run.is_active != active:
            st.rerun()
        _show_status(run)
        live(run)

    monitor()
    if not active:
        ended(run)


def _show_status(run: Run) -> None:
    status = run.status
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            if status.state == "running":
                seconds = status.seconds_left
                left = (
                    "" if seconds is None else f", {int(seconds // 60)}:{int(seconds % 60):02} left"
                )
                st.progress(
                    min(status.fraction, 1.0),
                    "Stopping" if run.asked_to_stop else status.message + left,
                )
            else:
                show = {"failed": st.error, "interrupted": st.warning, "finished": st.success}
                show.get(status.state, st.info)(plain(status.message or _STATES[status.state]))
        if may_manage():
            _controls(run, status.state)


def _controls(run: Run, state: str) -> None:
    if state in ("queued", "running"):
        st.button("Stop", icon=":material/stop:", on_click=run.stop)
        return
    with showing_errors():
        if state in ("interrupted", "failed") and st.button("Resume", type="primary"):
            launch(run)
            st.rerun()
        with st.popover("Delete run", icon=":material/delete:"):
            st.write("Delete this run's curves and results? A model that it made is kept.")
            if st.button("Yes, delete the run"):
                run.delete()
                st.rerun()
