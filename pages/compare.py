"""Models side by side, and the papers' experiments."""

import streamlit as st

from covidviz.ui.compare.choice import chosen_comparison
from covidviz.ui.compare.comparison import show_comparison
from covidviz.ui.compare.experiments import show_experiments
from covidviz.ui.compare.leaderboard import show_leaderboard
from covidviz.ui.feedback import showing_errors
from covidviz.ui.navigation import ensure_navigation

ensure_navigation()

st.title("Compare models", anchor=False)
parts = ["Leaderboard", "On a dataset", "The papers' experiments"]
part = st.segmented_control(
    "Part", parts, default=parts[0], required=True, label_visibility="collapsed"
)

with showing_errors():
    if part == "Leaderboard":
        show_leaderboard()
    elif part == "The papers' experiments":
        show_experiments()
    elif chosen := chosen_comparison():
        show_comparison(*chosen)
