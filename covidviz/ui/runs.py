"""Watching runs. Their state is on disk, so this survives a reload and a restart."""

import shlex
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import streamlit as st

from covidviz.errors import CovidvizError
from covidviz.jobs.job import Job
from covidviz.jobs.runs import Run, RunStatus, State, runs_folder
from covidviz.jobs.worker import launch
from covidviz.models.checkpoints import Checkpoint
from covidviz.ui.access import for_visitor, may_manage
from covidviz.ui.deleting import delete_button, show_deleted
from covidviz.ui.feedback import plain, quiet, showing_errors

_COLOURS: dict[State, Literal["gray", "blue", "green", "red", "orange"]] = {
    "queued": "gray",
    "running": "blue",
    "finished": "green",
    "stopped": "gray",
    "failed": "red",
    "interrupted": "orange",
}
_LISTED_WITHOUT_SCROLLING = 4


@dataclass
class Starts:
    """The runs that this browser has started.

    A second click starts the script anew while the first still runs, until that next uses the
    session's state. So these are plain attributes, and the new script waits for the lock.
    """

    count: int = 0  # in a Start button's key, it leaves a double click's second half no button
    unseen: Run | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


def starts() -> Starts:
    """This browser's, once any run that it is just starting has been made."""
    started = st.session_state.setdefault("starts", Starts())
    with started.lock:
        return started


def start_run(job: Job) -> None:
    """Queue the job, and have `show_runs` open on it."""
    started = starts()
    with started.lock:
        launch(run := Run.create(job))
        started.count, started.unseen = started.count + 1, run


def show_runs(
    runs: Sequence[Run], *, live: Callable[[Run], None], ended: Callable[[Run], None]
) -> None:
    """A list, and one run: `live` is redrawn while it goes on, and `ended` shows its results."""
    started = starts()
    states = {run: run.status.state for run in runs}
    active = [run for run, state in states.items() if state in ("queued", "running")]
    if started.unseen in states:
        _select(started.unseen)
        started.unseen = None
    shown = next((run for run in runs if run == st.session_state.get("run")), runs[0])

    @st.fragment(run_every=1 if active else None)
    def monitor() -> None:
        if any(run.status.state != states[run] for run in active):
            st.rerun()
        _show_status(shown)
        live(shown)

    listing, details = st.columns([1, 3], gap="medium")
    with listing:
        is_long = len(runs) > _LISTED_WITHOUT_SCROLLING
        with st.container(height=520 if is_long else "content", border=False):
            for run, state in states.items():
                _list_entry(run, state, is_shown=run == shown)
    with details:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(plain(shown.job.name), anchor=False)
            if may_manage():
                _controls(shown, is_active=shown in active)
        monitor()
        if shown not in active:
            ended(shown)


def show_deleted_runs() -> None:
    """For trainers: the runs that can still be restored."""

    def name_of(folder: Path) -> str:
        try:
            return _title(Run(folder))
        except (OSError, ValueError) as error:
            raise CovidvizError(f"The deleted run {folder.name} is damaged.") from error

    if may_manage():
        show_deleted(runs_folder(), name_of)


def _title(run: Run) -> str:
    return f"{run.job.name}, {run.created:%Y-%m-%d %H:%M} UTC"


def _select(run: Run | None) -> None:
    st.session_state["run"] = run


def _list_entry(run: Run, state: State, *, is_shown: bool) -> None:
    with st.container(gap="xxsmall"):
        st.button(
            plain(run.job.name),
            key=f"run-{run.folder.name}",
            type="primary" if is_shown else "secondary",
            width="stretch",
            on_click=_select,
            args=(run,),
        )
        st.markdown(
            f":{_COLOURS[state]}-badge[{state.title()}] :small[{run.created:%Y-%m-%d %H:%M} UTC]"
        )
        if run.job.datasets:
            quiet(describe_job(run.job))


def describe_job(job: Job) -> str:
    """Its datasets, and the settings that its command gives."""
    settings: list[str] = []
    for word in shlex.split(job.command):
        if word.startswith("--"):
            settings.append(word[2:].replace("-", " ", 1))
        elif settings:
            settings[-1] += f" {word}"
    given = ", ".join(x for x in settings if not x.startswith("name ")) or "the paper's settings"
    return f"On {' and '.join(path.name for path in job.datasets)}: {given}"


def _show_status(run: Run) -> None:
    status = run.status
    if status.state == "running":
        st.progress(min(status.fraction, 1.0), "Stopping" if run.asked_to_stop else _step(status))
    else:
        show = {"failed": st.error, "interrupted": st.warning, "finished": st.success}
        show.get(status.state, st.info)(plain(for_visitor(status.message or _outcome(run, status))))
    for notice in run.notices:
        st.info(plain(for_visitor(notice)))


def _step(status: RunStatus) -> str:
    if status.seconds_left is None:
        return plain(status.message)
    minutes, seconds = divmod(int(status.seconds_left), 60)
    return f"{plain(status.message)}: {status.fraction:.0%}, {minutes}:{seconds:02} left"


def _outcome(run: Run, status: RunStatus) -> str:
    if status.state == "queued":
        return "Waiting for its turn."
    if status.state == "interrupted":
        then = "carries on from its last finished epoch" if run.has_work else "starts it again"
        return f"Interrupted. Resume {then}."
    ending = "Finished" if status.state == "finished" else "Stopped early"
    if saved := run.read("saved"):
        return f"{ending}. The model was saved as '{Checkpoint(Path(saved)).name}'."
    return f"{ending}."


def _controls(run: Run, *, is_active: bool) -> None:
    key = run.folder.name
    if is_active:
        st.button("Stop", icon=":material/stop:", key=f"stop-{key}", on_click=run.stop)
        return
    with showing_errors():
        if run.can_resume and st.button("Resume", type="primary", key=f"resume-{key}"):
            with starts().lock:
                launch(run)
            st.rerun()
    delete_button(key, _title(run), "A model that the run made is kept.", run.delete)
