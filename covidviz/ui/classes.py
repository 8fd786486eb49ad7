"""Leaving classes out and merging them."""

from collections.abc import Sequence

import streamlit as st

from covidviz.ui.feedback import plain


def choose_classes(labels: Sequence[str], key: str) -> tuple[list[str], dict[str, str]]:
    """The classes to leave out, and new names for the others."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kept = st.multiselect(
            "Classes", labels, labels, key=f"classes-{key}", persist_state="session"
        )
        with st.popover("Merge", icon=":material/merge:"):
            st.caption("Classes that get the same name become one.")
            names = {
                x: st.text_input(plain(x), x, key=f"merge-{key}-{x}", persist_state="session")
                for x in kept[:40]
            }
    renamed = {old: new.strip().casefold() for old, new in names.items()}
    left_out = [label for label in labels if label not in kept]
    return left_out, {old: new for old, new in renamed.items() if new not in ("", old)}
