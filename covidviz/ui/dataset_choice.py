"""Choosing a labelled dataset. A browser reaches only the data roots and the uploads."""

from pathlib import Path

import streamlit as st

from covidviz import settings
from covidviz.datasets.dataset import Dataset, open_dataset
from covidviz.datasets.phantom_set import phantom_set
from covidviz.datasets.store import (
    MAX_ZIP_BYTES,
    datasets_under,
    delete_dataset,
    store_files,
    store_zip,
    stored_datasets,
    stored_folder,
)
from covidviz.scans.scan import Modality
from covidviz.ui.access import may_manage
from covidviz.ui.feedback import showing_errors, showing_progress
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
    offered = _offered()
    if uploaded := st.session_state.pop(f"{key}-uploaded", None):
        st.session_state[key] = f"Uploaded: {uploaded.name}"
    titles = [*PHANTOM_SETS, *offered]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index = titles.index(default) if default else None
        title = st.selectbox(label, titles, index, key=key, placeholder="Choose a dataset")
        if may_manage():
            _uploader(key, title)
            if title and title.startswith("Uploaded: "):
                with st.popover("Delete", icon=":material/delete:"):
                    st.write("Delete this upload for good? Models trained on it are kept.")
                    st.button(
                        "Yes, delete it",
                        key=f"{key}-delete",
                        on_click=delete_dataset,
                        args=(offered[title],),
                    )
    if title in PHANTOM_SETS:
        with showing_progress():
            return phantom_set(PHANTOM_SETS[title])
    return offered[title] if title else None


def _uploader(key: str, chosen: str | None) -> None:
    with self_closing_popover("Upload", ":material/upload:", (key, chosen)):
        zips = drop_zone("A zip", f"{key}-zip", accept=False, show_label=True)
        files = drop_zone("Or a folder", f"{key}-folder", accept="directory", show_label=True)
        st.caption(
            f"Class folders or a manifest.csv, up to {MAX_ZIP_BYTES // 10**9} GB. Put a larger "
            "dataset in a folder that COVIDVIZ_DATA names. Unlike a scan dropped for diagnosis, "
            "an uploaded dataset is saved on the computer that runs covidviz."
        )
    if zips or files:
        with showing_errors(), showing_progress():
            name = files[0].name.partition("/")[0] if files else ""
            st.session_state[f"{key}-uploaded"] = (
                store_zip(zips[0]) if zips else store_files(name, files)
            )
            st.rerun()


def opened(path: Path) -> Dataset:
    """The dataset, opened once for this browser."""
    allowed = [path] if path.is_relative_to(stored_folder()) else settings.data_roots()
    with showing_progress():
        return remembered("dataset", path, lambda: open_dataset([path], inside=allowed))
