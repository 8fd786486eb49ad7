"""What surrounds every page."""

from pathlib import Path

import streamlit as st

from covidviz import DISCLAIMER, settings
from covidviz.ui.access import require_sign_in
from covidviz.ui.privacy import keep_uploads_in_memory
from covidviz.ui.warm_up import start_loading, wait_for_models

_PAGES = {
    "diagnose": ":material/radiology:",
    "learn": ":material/school:",
    "compare": ":material/leaderboard:",
    "train": ":material/model_training:",
}
_HERE = Path(__file__).parent


def page(name: str) -> st.Page:
    """One of the four, by the name of its script."""
    script = settings.app_folder() / "pages" / f"{name}.py"
    return st.Page(script, title=name.title(), icon=_PAGES[name], default=name == "diagnose")


def navigate() -> None:
    """Draw the header and the disclaimer, check the sign-in, and run the open page."""
    keep_uploads_in_memory()
    st.session_state["navigated"] = True
    st.set_page_config("covidviz", str(_HERE / "icon.svg"), layout="wide")
    current = st.navigation([page(name) for name in _PAGES], position="top")
    st.logo(str(_HERE / "logo.svg"), size="large")
    st.html(_HERE / "style.css")
    st.html(f'<div class="disclaimer">{DISCLAIMER}</div>')
    require_sign_in()
    if current.title != "Diagnose":  # which shows before the models have loaded
        wait_for_models()
    current.run()
    start_loading()


def ensure_navigation() -> None:
    """On a fresh server, Streamlit runs a linked file in `pages/` without running `app.py`."""
    if "navigated" not in st.session_state:
        navigate()
        st.stop()
