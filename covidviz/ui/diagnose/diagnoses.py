"""Diagnoses for the page. No widget runs a model again on an unchanged scan."""

from collections.abc import Hashable, Sequence
from functools import partial

import streamlit as st

from covidviz.diagnosis.diagnose import diagnose, with_answers
from covidviz.diagnosis.result import Diagnosis
from covidviz.errors import CovidvizError
from covidviz.exports.examination import Examination
from covidviz.models.checkpoints import Checkpoint, trained_checkpoints
from covidviz.models.network import Classifier
from covidviz.progress import track
from covidviz.scans.scan import Entry, Modality
from covidviz.ui.case import Case
from covidviz.ui.feedback import plain, showing_progress
from covidviz.ui.memory import each_remembered, remembered_each


def diagnoses_of(entries: Sequence[Entry], modality: Modality | None) -> list[Diagnosis]:
    """With the answers of the user's own models. A damaged one is named and left out."""
    with showing_progress():
        found = [diagnosis_of(entry, modality) for entry in track(entries, "Reading scans")]
        for kind in sorted({one.modality for one in found if one.modality}):
            for checkpoint in trained_checkpoints(kind):
                try:
                    checkpoint.network(Classifier)
                    asked = track(found, "Asking your models")
                    found = [
                        _asked(one, checkpoint) if one.modality == kind else one for one in asked
                    ]
                except CovidvizError as error:
                    st.error(plain(str(error)), icon=":material/error:")
    return found


def kept_diagnoses() -> dict[Hashable, Diagnosis]:
    """By entry and modality."""
    return each_remembered("case-diagnoses")


def diagnosis_of(entry: Entry, modality: Modality | None) -> Diagnosis:
    """With the shipped models' answers. It is worked out once for each case."""
    compute = partial(diagnose, entry, modality=modality)
    return remembered_each("case-diagnoses", (entry, modality), compute)


def examination_of(case: Case, entry: Entry, found: Diagnosis) -> Examination:
    """Less the slices that the user has left out."""
    compute = partial(Examination, entry, found, case.workspaces[entry].left_out)
    return remembered_each("case-examinations", compute.args, compute)


def _asked(found: Diagnosis, checkpoint: Checkpoint) -> Diagnosis:
    compute = partial(with_answers, found, checkpoint)
    return remembered_each("case-diagnoses", (found, checkpoint.stamp), compute)
