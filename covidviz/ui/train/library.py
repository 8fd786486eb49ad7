"""The user's own models."""

from functools import partial

import streamlit as st

from covidviz.exports.wording import model_title, track_record
from covidviz.models import library
from covidviz.models.checkpoints import Checkpoint, trained_checkpoints
from covidviz.scans.scan import MODALITY_NAMES
from covidviz.ui.feedback import plain, quiet, showing_errors
from covidviz.ui.uploads import drop_zone


def show_library() -> None:
    checkpoints = trained_checkpoints()
    st.caption(
        "These answer on Diagnose and Compare beside the shipped models. They never change the "
        "combined reading."
        if checkpoints
        else "None yet. Train one, or import one."
    )
    for checkpoint in checkpoints:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap="xxsmall"), showing_errors():
                st.markdown(f"**{plain(checkpoint.name)}**")
                spec = checkpoint.card.spec
                kind = MODALITY_NAMES[spec.modality] if spec.modality else ""
                quiet(
                    f"{model_title(spec.family)}, {kind}: {', '.join(spec.labels)}. "
                    f"{track_record(checkpoint.card)}"
                )
            _actions(checkpoint)
    if files := drop_zone("Import a model", "import", accept=False, show_label=True):
        with showing_errors():
            library.import_zip(files[0])
            st.rerun()


def _actions(checkpoint: Checkpoint) -> None:
    key = checkpoint.folder.name
    with st.popover("Rename"), st.form(f"rename-{key}", border=False), showing_errors():
        name = st.text_input("New name", checkpoint.name, key=f"name-{key}")
        if st.form_submit_button("Save") and name.strip() != checkpoint.name:
            library.rename(checkpoint, name.strip())
            st.rerun()
    content = partial(library.export_zip, checkpoint)
    st.download_button("Download", content, f"{key}.zip", key=f"download-{key}", on_click="ignore")
    with st.popover("Delete"):
        st.write("Delete this model for good?")
        st.button(
            "Yes, delete it", key=f"delete-{key}", on_click=library.delete, args=(checkpoint,)
        )
