"""A row of a dataset's scans, each of which opens on the Diagnose page."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import streamlit as st

from covidviz.errors import CovidvizError
from covidviz.scans.framing import to_square
from covidviz.scans.loader import load_scan
from covidviz.scans.scan import LazyScan
from covidviz.ui.case import Case, open_case
from covidviz.ui.feedback import quiet
from covidviz.ui.navigation import page

GRID_SIZE = 8


def scan_grid(scans: Sequence[tuple[Path, str]], key: str) -> None:
    """Each scan comes with its caption."""
    if not scans:
        st.caption("There are none.")
    with st.container(horizontal=True):
        for number, (path, caption) in enumerate(scans[:GRID_SIZE]):
            with st.container(width=142, gap="xxsmall"):
                try:
                    st.image(to_square(load_scan(path).pixels), width="stretch")
                except CovidvizError as error:  # the dataset has gone since the run
                    quiet(f"{path.name}: {error}")
                    continue
                if st.button("Open", key=f"{key}-{number}", width="stretch"):
                    open_in_diagnose(path)
                quiet(caption)


def open_in_diagnose(path: Path) -> None:
    """Leave this page for Diagnose, with a dataset's scan open there."""
    open_case(Case([LazyScan(path.name, partial(load_scan, path))]))
    st.switch_page(page("diagnose"))
