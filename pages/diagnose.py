"""Drop in a scan and read the answer."""

from covidviz.ui import intake
from covidviz.ui.case import current_case
from covidviz.ui.navigation import ensure_navigation
from covidviz.ui.warm_up import wait_for_models

ensure_navigation()
intake.prepare_browser()

if (case := current_case()) is None:
    intake.welcome()
else:
    wait_for_models()
    from covidviz.ui.diagnose.page import show_case  # needs torch, unlike the welcome

    show_case(case)
