"""Models side by side, and the papers' experiments."""

import streamlit as st

from covidviz.ui.compare.choice import chosen_comparison
from covidviz.ui.compare.comparison import show_comparison
from covidviz.ui.compare.experiments import show_experiments
from covidviz.ui.compare.leaderboard import show_leaderboard
from covidviz.ui.feedback import showing_errors
from covidviz.ui.navigation import ensure_navigation

ensure_navigation()

parts = ["Leaderboard", "On a dataset", "The papers' experiments"]
with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
    st.title("Compare models", anchor=False, width="content")
    part = st.segmented_control(
        "Part",
        parts,
        default=parts[0],
        required=True,
        key="compare-part",
        label_visibility="collapsed",
        persist_state="session",
    )

with showing_errors():
    if part == "Leaderboard":
        show_leaderboard()
    elif part == "The papers' experiments":
        show_experiments()
    elif chosen := chosen_comparison():
        show_comparison(*chosen)
