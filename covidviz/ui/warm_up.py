"""Loading torch and the models behind the first page, which needs neither."""

import threading
from contextlib import suppress

import streamlit as st

from covidviz.errors import CovidvizError
from covidviz.speed import lasting_imports


def _load() -> None:
    with lasting_imports():  # Streamlit collects garbage after every run of a page
        import pandas  # noqa: F401  Streamlit would import it while the first viewer waits

        import covidviz.ui.diagnose.page  # noqa: F401
        from covidviz.diagnosis.diagnose import diagnose
        from covidviz.scans.phantom import draw_phantom

    _imported.set()
    with suppress(CovidvizError):  # a damaged checkpoint is reported by the scan that needs it
        phantom = draw_phantom()
        diagnose(phantom.xray(256))
        diagnose(phantom.ct_slice())


_imported = threading.Event()


@st.cache_resource(show_spinner=False)
def start_loading() -> threading.Thread:
    """Once for the whole server."""
    # No daemon: torch aborts the process if one is still inside it at exit.
    thread = threading.Thread(target=_load, daemon=False)
    thread.start()
    return thread


def wait_for_models() -> None:
    """Call before importing anything that needs torch: two threads can't import it at once."""
    thread = start_loading()
    if not _imported.is_set():
        with st.spinner("Loading the models"):
            while thread.is_alive() and not _imported.wait(0.1):
                pass
