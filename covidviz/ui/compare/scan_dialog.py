"""One scan of a comparison: where it is from, and what each model made of it."""

from functools import partial

import streamlit as st

from covidviz.datasets.samples import Sample
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.evaluation.comparison import Comparison
from covidviz.evaluation.measures import ClassifierMeasure, ReadingMeasure
from covidviz.exports.pictures import heat_picture
from covidviz.exports.wording import HEAT_CAVEAT, model_title, score_text
from covidviz.plots.overlays import painted
from covidviz.ui.charts import show_picture
from covidviz.ui.compare.tables import class_title, model_cell, show_table
from covidviz.ui.feedback import plain, quiet, showing_errors
from covidviz.ui.memory import remembered
from covidviz.ui.scan_grid import open_in_diagnose


@st.dialog("One scan", width="large")
def show_scan(comparison: Comparison, sample: Sample) -> None:
    """Its outline, its label, and each model's answer and heat map."""
    with showing_errors():
        scan, inspection = sample.scan(), inspect_sample(sample, comparison.modality)
        left, right = st.columns([1, 2], gap="medium")
        with left:
            show_picture(painted(inspection.picture(scan), lungs=inspection.lungs))
        with right:
            _facts(comparison, sample)
            show_table(_answers(comparison, sample))
        measures = (outcomes.measure for outcomes in comparison.outcomes.values())
        names = [x.name for x in measures if isinstance(x, ClassifierMeasure) and x.applies(sample)]
        for column, name in zip(st.columns(max(len(names), 5)), names, strict=False):
            with column:
                draw = partial(heat_picture, scan, inspection, name)
                picture = remembered(f"compare-heat-{name}", (comparison, sample), draw)
                show_picture(picture, plain(model_title(name)))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(HEAT_CAVEAT if names else "")
            if st.button("Open in Diagnose", icon=":material/radiology:"):
                open_in_diagnose(sample.path)


def _facts(comparison: Comparison, sample: Sample) -> None:
    st.code(str(comparison.full_path(sample)), language=None, wrap_lines=True)
    facts = {"True label": sample.label, "Source": sample.source, "Split": sample.split or ""}
    if sample.has_patient_id:
        facts["Patient"] = sample.patient
    st.markdown(" · ".join(f"{title}: **{plain(value)}**" for title, value in facts.items()))
    if reason := comparison.refused.get(sample):
        quiet(f"Diagnose would refuse it. {reason}")


def _answers(comparison: Comparison, sample: Sample) -> list[dict[str, str]]:
    rows = []
    for name, outcomes in comparison.outcomes.items():
        if sample not in outcomes.samples:
            continue
        number, scored = outcomes.samples.index(sample), outcomes.scored
        call = plain(class_title(scored.classes[scored.called[number]]))
        remarks = ["seen in training"] * int(outcomes.seen[number])
        if isinstance(outcomes.measure, ReadingMeasure):
            remarks.append(f"reads {outcomes.measure.finding(outcomes.notes[number])}")
        shares = zip(scored.classes, scored.probabilities[number], strict=True)
        rows.append(
            {
                "Model": model_cell(name),
                "Called": call if scored.right[number] else f":orange[**{call}** (wrong)]",
                **{f"{plain(class_title(x))} score": plain(score_text(p)) for x, p in shares},
                "Note": ", ".join(remarks),
            }
        )
    return rows
