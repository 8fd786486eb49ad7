"""Deleting a model, a run or an upload, and undoing that."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from covidviz import trash
from covidviz.ui.feedback import plain, showing_errors


def delete_button(key: str, name: str, remark: str, delete: Callable[[], object]) -> None:
    """`key` must belong to the one thing, so that the question goes when the thing does."""
    with st.popover("Delete", icon=":material/delete:", key=f"ask-delete-{key}"), showing_errors():
        st.markdown(f"Delete **{plain(name)}**?")
        st.caption(f"{remark} You can restore it for {trash.KEPT_DAYS} days.".strip())
        if st.button("Yes, delete it", key=f"delete-{key}", type="primary"):
            delete()
            st.rerun()


def show_deleted(
    parent: Path,
    name_of: Callable[[Path], str] = lambda path: path.name,
    restore: Callable[[Path], object] = trash.restore,
) -> None:
    """What was deleted from `parent`. The latest has its Restore in sight."""
    trash.purge_expired(parent)
    if not (found := trash.discarded(parent)):
        return
    _deleted_row(found[0], name_of, restore)
    if earlier := found[1:]:
        with st.expander(f"Deleted earlier ({len(earlier)})"):
            for deleted in earlier:
                _deleted_row(deleted, name_of, restore)


def _deleted_row(
    deleted: Path, name_of: Callable[[Path], str], restore: Callable[[Path], object]
) -> None:
    key = f"{deleted.parent.name}-{deleted.name}"
    with st.container(horizontal=True, vertical_alignment="center"), showing_errors():
        name = plain(name_of(deleted))
        st.caption(f"Deleted: {name}", width="content")
        if st.button("Restore", icon=":material/undo:", key=f"restore-{key}", type="tertiary"):
            restore(deleted)
            st.rerun()
        with st.popover("Erase", type="tertiary", key=f"ask-erase-{key}"):
            st.markdown(f"Erase **{name}** from the disk? This can't be undone.")
            if st.button("Yes, erase it", key=f"erase-{key}"):
                trash.purge(deleted)
                st.rerun()
