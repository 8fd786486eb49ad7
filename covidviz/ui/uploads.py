"""A drop zone that hands its files over once, and then is empty for the next drop."""

from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx

from covidviz.scans.files import File


def drop_zone(
    label: str, key: str, *, accept: bool | Literal["directory"] = True, show_label: bool = False
) -> list[File]:
    """The files just dropped, if any.

    They are taken before the zone is drawn, so the browser has the next zone whatever they hold.
    """
    round_key = f"{key}-round"
    dropped = st.session_state.get(f"{key}-{st.session_state.setdefault(round_key, 0)}")
    uploads = dropped if isinstance(dropped, list) else [dropped] if dropped else []
    files = [File.in_memory(x.name, x.getvalue(), swept_up="/" in x.name) for x in uploads]
    if uploads and (context := get_script_run_ctx()):
        st.session_state[round_key] += 1
        for upload in uploads:  # Streamlit would hold every upload until the tab is closed
            context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)  # type: ignore[attr-defined]
    st.file_uploader(  # no `type`: DICOM files often have no extension
        label,
        accept_multiple_files=accept,
        key=f"{key}-{st.session_state[round_key]}",
        label_visibility="visible" if show_label else "collapsed",
    )
    return files


def self_closing_popover(label: str, icon: str, chosen: object) -> DeltaGenerator:
    """A popover that closes when what is `chosen` changes, since it is then a new widget."""
    return st.popover(label, icon=icon, key=f"popover-{label}-{hash(chosen)}")
