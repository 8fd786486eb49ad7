"""Messages and progress. Users' text must stay text, so it passes through here."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

import streamlit as st

from covidviz.errors import CovidvizError, explain
from covidviz.progress import listening
from covidviz.ui.access import for_visitor


def plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    escaped = re.sub(r"[\\`*_{}\[\]<>#|~$&!]|^[-+=]", r"\\\g<0>", " ".join(text.split()))
    # Links and emoji are found after escapes are read, so an invisible joiner must break them up.
    return re.sub(r"(?i)(:|@|www)(?=\S)", "\\1\u2060", escaped)


def quiet(text: str) -> None:
    """A line of small, faint text."""
    st.html(f'<div class="quiet">{escape(text)}</div>')


@contextmanager
def showing_errors() -> Iterator[None]:
    """A context whose expected errors become a message on the page."""
    try:
        yield
    except (CovidvizError, OSError) as error:
        st.error(plain(for_visitor(explain(error))), icon=":material/error:")


@contextmanager
def showing_progress() -> Iterator[None]:
    """A bar for whatever long job runs inside. A quick job shows none."""
    slot = st.empty()
    last_drawn = time.monotonic()

    def draw(title: str, done: int, total: int) -> None:
        nonlocal last_drawn
        if time.monotonic() - last_drawn > 0.25:
            last_drawn = time.monotonic()
            slot.progress(done / max(total, 1), f"{title}: {done:,} of {total:,}")

    try:
        with listening(draw):
            yield
    finally:
        slot.empty()
