"""The Diagnose page once scans are open."""

from functools import partial

import pandas as pd
import streamlit as st

from covidviz.diagnosis.diagnose import Diagnosis, diagnose, with_answers
from covidviz.diagnosis.reading import combiner
from covidviz.diagnosis.records import as_row
from covidviz.exports.wording import model_title
from covidviz.models.checkpoints import trained_checkpoints
from covidviz.models.families import CLASSIFIERS
from covidviz.plots.scores import series_curve
from covidviz.progress import track
from covidviz.scans.scan import Entry, LazyScan, Modality, Series
from covidviz.ui.cards import model_cards, reading_banner
from covidviz.ui.case import Case
from covidviz.ui.charts import download_csv, show_chart
from covidviz.ui.evidence import heat_maps, siamese_comparison
from covidviz.ui.feedback import plain, quiet, showing_errors, showing_progress
from covidviz.ui.panels import graph_panels, scan_panel

_MODALITIES: dict[str, Modality | None] = {"Detect": None, "X-ray": "cxr", "CT": "ct"}
_TABLE_COLUMNS = ["file", "modality", "finding", "score", *CLASSIFIERS, "note"]


def modality_choice(case: Case) -> Modality | None:
    choice = st.segmented_control(
        "Kind of scan",
        list(_MODALITIES),
        default="Detect",
        required=True,
        key=f"modality-{case.key}",
        label_visibility="collapsed",
    )
    return _MODALITIES[choice]


def show_case(case: Case, modality: Modality | None) -> None:
    with st.container(), showing_progress():
        diagnoses = [
            case.once((entry, modality), partial(diagnose, entry, modality=modality))
            for entry in track(case.entries, "Reading scans")
        ]
    for note in case.notes:
        quiet(note)
    if not diagnoses:
        st.error("There is no scan among these files.", icon=":material/error:")
        return
    number = _table(case, diagnoses) if len(diagnoses) > 1 else 0
    _show_entry(case, case.entries[number], diagnoses[number])


def _table(case: Case, diagnoses: list[Diagnosis]) -> int:
    """All the results, and the number of the row that is open."""
    rows = [as_row(diagnosis) for diagnosis in diagnoses]
    columns = {
        name: model_title(name) if name in CLASSIFIERS else name.title() for name in _TABLE_COLUMNS
    }
    table = pd.DataFrame(rows, columns=[*_TABLE_COLUMNS, "status"])
    table["finding"] = table["finding"].where(table["status"] == "ok", table["status"])
    chosen = st.dataframe(
        table[_TABLE_COLUMNS].fillna(dict.fromkeys({*columns} - {"score"}, "")),
        hide_index=True,
        height=min(35 * len(rows) + 38, 285),
        on_select="rerun",
        selection_mode=["single-row", "single-cell"],
        placeholder="",
        key=f"table-{case.key}",
        column_config={
            **columns,
            "score": st.column_config.ProgressColumn(
                "Probability", format="%.2f", min_value=0, max_value=1
            ),
        },
    ).selection
    with st.container(horizontal=True, vertical_alignment="center"):
        download_csv("CSV", rows, "covidviz.csv")
        st.caption("Click a row to open it, or a heading to sort.")
    return next(iter([*(row for row, _ in chosen["cells"]), *chosen["rows"]]), 0)


def _show_entry(case: Case, entry: Entry, diagnosis: Diagnosis) -> None:
    case.shown = None
    if diagnosis.status == "error":
        st.error(plain(f"{diagnosis.name}: {diagnosis.reason}"), icon=":material/error:")
        return
    if diagnosis.status == "refused":
        st.warning(
            plain(f"No reading for {diagnosis.name}. {diagnosis.reason}"), icon=":material/block:"
        )
    else:
        diagnosis = _with_own_models(case, diagnosis)
        reading_banner(diagnosis)
    if isinstance(entry, Series):
        _show_series(case, entry, diagnosis)
    else:
        _show_scan(case, entry, diagnosis, diagnosis)


@st.fragment
def _show_series(case: Case, series: Series, diagnosis: Diagnosis) -> None:
    slider, curve = st.columns([5, 9], vertical_alignment="center")
    number = 0
    if len(series.slices) > 1:
        first = diagnosis.most_suspicious_slice + 1
        key = f"slice-{case.key}-{series.name}"
        number = (
            slider.slider("Slice, from the head down", 1, len(series.slices), first, key=key) - 1
        )
    if diagnosis.modality:
        scores = [one.reading.score if one.reading else None for one in diagnosis.slices]
        shares = [one.lesion_share for one in diagnosis.slices]
        with curve:
            band = combiner(diagnosis.modality).band.tolist()
            show_chart(series_curve(scores, shares, band, number), "curve")
    _show_scan(case, series.slices[number], diagnosis.slices[number], diagnosis)


def _show_scan(case: Case, lazy: LazyScan, shown: Diagnosis, whole: Diagnosis) -> None:
    """`shown` is the image on screen, and `whole` the scan or series that it belongs to."""
    if shown.inspection is None:
        st.error(plain(f"{shown.name}: {shown.reason}"), icon=":material/error:")
        return
    case.shown = scan = case.load(lazy)
    left, right = st.columns([5, 9])
    with right.container(gap="xsmall"):
        graph_panels(shown.inspection)
        model_cards(whole)
    with left.container(gap="xsmall"):
        scan_panel(scan, shown.inspection, shown.lesions)
    if case.credit:
        quiet(case.credit)
    if shown.reading:
        heat_maps(case, scan, shown, whole)
        siamese_comparison(case, shown.inspection)
    elif whole.reading:
        quiet(f"This slice was not scored. {shown.reason}")


def _with_own_models(case: Case, diagnosis: Diagnosis) -> Diagnosis:
    """Add the answers of the user's own models. A damaged one is named and left out."""
    for checkpoint in trained_checkpoints(diagnosis.modality):
        with showing_errors():
            key = (diagnosis, checkpoint.stamp)
            diagnosis = case.once(key, partial(with_answers, diagnosis, checkpoint))
    return diagnosis
