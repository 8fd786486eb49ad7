"""The top of the Diagnose page, where a scan comes in."""

from pathlib import Path

import streamlit as st

from covidviz.ui.case import Case, current_case, open_case
from covidviz.ui.components import component
from covidviz.ui.feedback import showing_errors, showing_progress
from covidviz.ui.gallery import choices, gallery
from covidviz.ui.uploads import drop_zone, self_closing_popover

_arrival = component("arrival", [Path(__file__).with_name("arrival.js")])


def _case_key() -> str | None:
    return case.key if (case := current_case()) else None


def prepare_browser() -> None:
    """Keep the names of folders that are dragged in, and show each new case from its top."""
    _arrival(key="arrival", data={"case": _case_key()})


def _take(label: str, key: str, *, folder: bool = False) -> None:
    if files := drop_zone(label, key, accept="directory" if folder else True):
        with showing_progress():
            open_case(Case.of_files(files))
        st.rerun()


def _folder_button() -> None:
    with self_closing_popover("Folder", ":material/folder_open:", _case_key()):
        _take("A folder of scans or a CT study", "folder", folder=True)


def welcome() -> None:
    """What the page shows until a scan is open: the drop zone and the gallery."""
    st.html(
        '<div class="hero"><h1>See how a model reads a chest scan</h1>'
        "<p>Drop in a chest X-ray or CT. See its edges and its graph, what several trained "
        "models make of it, and how far each can be trusted.</p></div>"
    )
    with st.container(key="drop-large"):
        _take("Chest X-rays or CT", "scans")
    with st.container(horizontal=True, vertical_alignment="center"):
        _folder_button()
        st.caption(
            "PNG, JPEG, TIFF, BMP, WebP, DICOM, NIfTI or a zip: one scan, many, or a whole CT "
            "study. Scans stay in memory and are never saved."
        )
    st.subheader("Or try one of these", anchor=False)
    if picked := gallery():
        open_case(picked)
        st.rerun()


def toolbar() -> None:
    """The same ways in, on one line, once a scan is open. Call it inside a horizontal container."""
    with st.container(key="drop-small"):
        _take("Chest X-rays or CT", "scans")
    _folder_button()
    with self_closing_popover("Examples", ":material/photo_library:", _case_key()):
        for title, make in choices().items():
            if st.button(title, type="tertiary"):
                with showing_errors():
                    open_case(make())
                    st.rerun()
    st.button("Clear", icon=":material/close:", on_click=open_case, args=(None,))
