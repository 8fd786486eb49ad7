"""Drop in a scan and read the answer."""

import streamlit as st

from covidviz.ui import intake
from covidviz.ui.case import current_case
from covidviz.ui.navigation import ensure_navigation
from covidviz.ui.warm_up import wait_for_models

ensure_navigation()

if (case := current_case()) is None:
    intake.welcome()
else:
    wait_for_models()
    from covidviz.ui.result import modality_choice, show_case  # needs torch, unlike the welcome

    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            intake.toolbar()
            modality = modality_choice(case)
        show_case(case, modality)
