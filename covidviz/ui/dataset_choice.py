"""Choosing a labelled dataset. A browser reaches only the data roots and the uploads."""

from pathlib import Path

import streamlit as st

from covidviz import settings
from covidviz.datasets.columns import Unclear
from covidviz.datasets.dataset import Dataset, open_dataset
from covidviz.datasets.discovery import datasets_under
from covidviz.datasets.phantom_set import phantom_set
from covidviz.datasets.store import (
    MAX_ZIP_BYTES,
    delete_dataset,
    store_files,
    store_zip,
    stored_datasets,
    stored_folder,
)
from covidviz.jobs.holds import check_dataset_is_not_held
from covidviz.scans.files import File
from covidviz.scans.scan import Modality
from covidviz.ui.access import may_manage
from covidviz.ui.deleting import delete_button
from covidviz.ui.feedback import plain, quiet, showing_errors, showing_progress
from covidviz.ui.memory import remembered
from covidviz.ui.uploads import drop_zone, self_closing_popover

PHANTOM_SETS: dict[str, Modality] = {
    "Phantom X-rays (synthetic)": "cxr",
    "Phantom CT (synthetic)": "ct",
}


@st.cache_data(ttl=30, show_spinner=False)
def _under_roots(roots: tuple[Path, ...]) -> dict[str, Path]:
    return {
        folder.relative_to(root.parent).as_posix(): folder
        for root in roots
        for folder in datasets_under(root)
    }


def _offered() -> dict[str, Path]:
    uploads = {
        f"Uploaded: {x.name}": x for x in stored_datasets() if not x.name.startswith("phantom-")
    }
    return uploads | _under_roots(tuple(root.resolve() for root in settings.data_roots()))


def choose_dataset(key: str, *, label: str = "Dataset", default: str | None = None) -> Path | None:
    """The chosen dataset's folder, once nothing about its table is unclear."""
    offered = _offered()
    if st.session_state.get(key) not in (None, *PHANTOM_SETS, *offered):  # deleted meanwhile
        del st.session_state[key]
    if uploaded := st.session_state.pop(f"{key}-uploaded", None):
        st.session_state[key] = f"Uploaded: {uploaded.name}"
    titles = [*PHANTOM_SETS, *offered]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index = titles.index(default) if default else None
        title = st.selectbox(
            label, titles, index, key=key, placeholder="Choose a dataset", persist_state="session"
        )
        if may_manage():
            _uploader(key)
            if title and title.startswith("Uploaded: "):
                folder, remark = offered[title], "Models trained on it are kept."
                delete_button(f"{key}-{folder.name}", folder.name, remark, lambda: _delete(folder))
    if title in PHANTOM_SETS:
        with showing_progress():
            return phantom_set(PHANTOM_SETS[title])
    return offered[title] if title and _is_settled(offered[title], key) else None


def _delete(folder: Path) -> None:
    check_dataset_is_not_held(folder)
    delete_dataset(folder)


def chosen_columns(path: Path) -> dict[str, str]:
    """What this browser has answered about the dataset's table. It holds on every page."""
    return st.session_state.setdefault("columns", {}).setdefault(path, {})


def _is_settled(path: Path, key: str) -> bool:
    """Ask what the dataset's table leaves open, one question at a time."""
    if answers := chosen_columns(path):
        with st.container(horizontal=True, vertical_alignment="center"):
            quiet("You chose " + "; ".join(f"{role}: {name}" for role, name in answers.items()))
            st.button("Choose again", key=f"{key}-again", on_click=answers.clear, type="tertiary")
    try:
        opened(path)
    except Unclear as unclear:
        field = f"{key}-{unclear.role}-{path}"
        with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
            if unclear.role == "label":
                hint = "One column of names, or a column of 0 and 1 for each class"
                names = st.multiselect(
                    plain(unclear.question), unclear.options, key=field, placeholder=hint
                )
                answer = ",".join(names)
            else:
                answer = (
                    st.selectbox(plain(unclear.question), unclear.options, None, key=field) or ""
                )
            st.button(
                "Use this",
                key=f"{field}-use",
                type="primary",
                disabled=not answer,
                on_click=answers.update,
                args=({unclear.role: answer},),
            )
        return False
    return True


def _uploader(key: str) -> None:
    with self_closing_popover(
        "Upload", ":material/upload:", (key, st.session_state.get("uploads"))
    ):
        zips = drop_zone("A zip", f"{key}-zip", accept=False, show_label=True)
        files = drop_zone("Or a folder", f"{key}-folder", accept="directory", show_label=True)
        if zips or files:
            with showing_errors(), showing_progress():
                _store(key, zips, files)
        st.caption(
            f"Class folders, or images with a CSV file, up to {MAX_ZIP_BYTES // 10**9} GB. Put a "
            "larger dataset in a folder that COVIDVIZ_DATA names. Unlike a scan dropped for "
            "diagnosis, an uploaded dataset is saved on the computer that runs covidviz."
        )


def _store(key: str, zips: list[File], files: list[File]) -> None:
    name = files[0].name.partition("/")[0] if files else ""
    st.session_state[f"{key}-uploaded"] = store_zip(zips[0]) if zips else store_files(name, files)
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    st.rerun()


def opened(path: Path) -> Dataset:
    """The dataset, opened once for this browser."""
    allowed = [path] if path.is_relative_to(stored_folder()) else settings.data_roots()
    columns = dict(chosen_columns(path))
    with showing_progress():
        return remembered(
            "dataset",
            (path, columns),
            lambda: open_dataset([path], columns=columns, inside=allowed),
        )
