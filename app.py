"""Start with `covidviz` or `streamlit run app.py`."""

from covidviz.ui.navigation import navigate

navigate()
