"""A Streamlit script that shows 300 slices in the viewer, without the wait for the models."""

from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from covidviz.diagnosis.diagnose import diagnose
from covidviz.diagnosis.result import Diagnosis
from covidviz.exports.examination import Examination
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.scan import Geometry, LazyScan, Scan, Series
from covidviz.ui.case import Case
from covidviz.ui.diagnose.viewer.mount import show_panels, show_viewer
from covidviz.ui.memory import remembered

SLICES = 300


def long_study() -> Examination:
    """Three slices are read, and repeated."""
    scans = [draw_phantom(patches=9).ct_slice(height) for height in (0.4, 0.5, 0.6)]
    read = [diagnose(scan) for scan in scans]

    def load(number: int) -> Scan:
        """Each a little different, or the browser would fetch and trace only three."""
        scan = scans[number % 3]
        assert scan.hounsfield is not None
        return replace(scan, hounsfield=scan.hounsfield + np.int16(number // 3))

    lazy = [LazyScan(f"Slice {number}", partial(load, number)) for number in range(SLICES)]
    geometry = Geometry(scans[0].spacing or (1, 1), tuple(range(SLICES)))
    series = Series("Long study", tuple(lazy), geometry)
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
