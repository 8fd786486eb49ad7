"""The user's own models."""

from functools import partial

import streamlit as st

from covidviz.exports.wording import model_title, track_record
from covidviz.jobs.holds import check_model_is_not_held, check_name_is_not_held, names_of_runs
from covidviz.models import library
from covidviz.models.checkpoints import Checkpoint, trained_checkpoints, trained_folder
from covidviz.scans.scan import MODALITY_NAMES
from covidviz.ui.deleting import delete_button, show_deleted
from covidviz.ui.feedback import plain, quiet, showing_errors
from covidviz.ui.uploads import drop_zone


def show_library() -> None:
    """Each model with Rename, Download and Delete, and a place to import one."""
    listing = st.container()
    if files := drop_zone("Import a model", "import", accept=False, show_label=True):
        with showing_errors():
            imported = library.import_zip(files[0], names_of_runs())
            st.success(f"Imported as **{plain(imported.name)}**.")
    with listing:  # filled last, so that it has the import
        checkpoints = trained_checkpoints()
        st.caption(
            "These answer on Diagnose and Compare beside the shipped models. They never change the "
            "combined reading."
            if checkpoints
            else "None yet. Train one, or import one."
        )
        for checkpoint in checkpoints:
            _show_model(checkpoint)
        show_deleted(
            trained_folder(),
            lambda folder: Checkpoint(folder).name,
            lambda folder: library.restore(folder, names_of_runs()),
        )


def _show_model(checkpoint: Checkpoint) -> None:
    key = checkpoint.folder.name
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"), showing_errors():
            st.markdown(f"**{plain(checkpoint.name)}**")
            spec = checkpoint.card.spec
            kind = MODALITY_NAMES[spec.modality] if spec.modality else ""
            quiet(
                f"{model_title(spec.family)}, {kind}: {', '.join(spec.labels)}. "
                f"{track_record(checkpoint.card)}"
            )
        _rename_button(checkpoint)
        content = partial(library.export_zip, checkpoint)
        st.download_button(
            "Download", content, f"{key}.zip", key=f"download-{key}", on_click="ignore"
        )
        delete_button(key, checkpoint.name, "", partial(_delete, checkpoint))


def _rename_button(checkpoint: Checkpoint) -> None:
    key = checkpoint.folder.name
    with (
        st.popover("Rename", key=f"ask-rename-{key}"),
        st.form(f"rename-{key}", border=False),
        showing_errors(),
    ):
        name = st.text_input("New name", checkpoint.name, key=f"name-{key}").strip()
        if st.form_submit_button("Save", key=f"save-{key}") and name != checkpoint.name:
            check_model_is_not_held(checkpoint)
            check_name_is_not_held(name)
            library.rename(checkpoint, name)
            st.rerun()


def _delete(checkpoint: Checkpoint) -> None:
    check_model_is_not_held(checkpoint)
    library.delete(checkpoint)
