"""Choosing a device, and checking that the devices train as the CPU does."""

import streamlit as st
import torch

from covidviz.jobs.job import DEVICE_CHECK
from covidviz.jobs.runs import Run, all_runs
from covidviz.training.device_check import SETTING, Check
from covidviz.training.devices import describe_device, usable_devices
from covidviz.ui.feedback import showing_errors
from covidviz.ui.runs import start_run, starts


def choose_device_for(model: str) -> str:
    """As --device takes it: the fastest is "auto", so that the command suits any computer."""
    usable = usable_devices(model)
    name = st.selectbox(
        "Device",
        usable,
        format_func=lambda name: describe_device(torch.device(name)),
        key=f"device-{usable}",
        persist_state="session",
        width=220,
    )
    return "auto" if name == usable[0] else name


def check_devices_button() -> None:
    """The check is a run, so that it neither slows a training nor is slowed by one."""
    if st.button(
        "Check devices",
        icon=":material/speed:",
        help="Trains each family for a few steps on each device, compares it with the CPU, and "
        "times it.",
    ):
        with showing_errors():
            if under_way := [x for x in all_runs() if x.job.checks_devices and x.is_active]:
                starts().unseen = under_way[0]
            else:
                start_run(DEVICE_CHECK)
            st.rerun()


def show_checks(run: Run) -> None:
    """The table of a device check that has ended."""
    checks = [Check(**fields) for fields in run.read("results") or ()]
    if not checks:
        return
    if failed := sorted({check.device for check in checks if check.fault}):
        st.error(f"Don't train the models that failed on {' or '.join(failed)}.")
    st.dataframe([check.row() for check in checks], hide_index=True, height="content")
    only_cpu = {check.device for check in checks} == {"CPU"}
    st.caption(f"{'No usable GPU was found. ' * only_cpu}{SETTING}")
