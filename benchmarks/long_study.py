"""A Streamlit script that shows 300 slices in the viewer, without the wait for the models."""

from functools import partial

import streamlit as st

from covidviz.diagnosis.diagnose import diagnose
from covidviz.diagnosis.result import Diagnosis
from covidviz.exports.examination import Examination
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.scan import Geometry, LazyScan, Series
from covidviz.ui.case import Case
from covidviz.ui.diagnose.viewer.mount import show_panels, show_viewer
from covidviz.ui.memory import remembered

SLICES = 300


def long_study() -> Examination:
    """Three slices are read, and repeated."""
    scans = [draw_phantom(patches=9).ct_slice(height) for height in (0.4, 0.5, 0.6)]
    read = [diagnose(scan) for scan in scans]
    lazy = [LazyScan(scan.name, partial(scans.__getitem__, n)) for n, scan in enumerate(scans)]
    geometry = Geometry(scans[0].spacing or (1, 1), tuple(range(SLICES)))
    series = Series("Long study", tuple(lazy * (SLICES // 3)), geometry)
    slices = tuple(read * (SLICES // 3))
    found = Diagnosis(series.name, "ok", modality="ct", reading=read[0].reading, slices=slices)
    return Examination(series, found)


if __name__ == "__main__":
    st.set_page_config(layout="wide")
    examination = remembered("study", None, long_study)
    viewer, panels = st.columns(2)
    with viewer:
        show_viewer(Case([examination.entry]), examination, None)
    with panels:
        show_panels(examination)
