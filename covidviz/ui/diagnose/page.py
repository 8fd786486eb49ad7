"""Laying out the reading, the viewer and the answers."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from covidviz.exports.examination import Examination
from covidviz.scans.scan import Modality
from covidviz.ui.cards import model_cards, reading_banner
from covidviz.ui.case import Case, open_case
from covidviz.ui.diagnose.background import Background, unfinished
from covidviz.ui.diagnose.diagnoses import diagnoses_of, examination_of
from covidviz.ui.diagnose.downloads import offer_exports
from covidviz.ui.diagnose.evidence import show_evidence
from covidviz.ui.diagnose.figures import change_card, zones_card
from covidviz.ui.diagnose.prior import choose_prior, prior_of
from covidviz.ui.diagnose.viewer.mount import show_panels, show_viewer
from covidviz.ui.diagnose.worklist import distinct, show_worklist
from covidviz.ui.feedback import plain, quiet, showing_errors, showing_progress
from covidviz.ui.intake import toolbar
from covidviz.ui.memory import forget

_MODALITIES: dict[str, Modality | None] = {"Detect": None, "X-ray": "cxr", "CT": "ct"}


def show_case(case: Case) -> None:
    """The toolbar, the table if there are several scans, and the open one."""
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            toolbar()
            modality = _modality_choice(case)
            actions = [st.container(width="content") for _ in ("prior", "export")]
        # Messages come and go in here, so that the viewer keeps its place and is not built again.
        with (messages := st.container(gap="xsmall", key="messages")):
            _offer_study(case)
            work = unfinished(case.entries, modality)
            examinations = [] if work else _examinations(case, modality)
            for note in case.notes:
                quiet(note)
            names = distinct([entry.name for entry in case.entries])
            if len(examinations) > 1:
                show_worklist(case, [one.diagnosis for one in examinations], names)
        if work:
            _show_unfinished(case, work)
        elif case.open_row is None:
            messages.error("There is no scan among these files.", icon=":material/error:")
        else:
            _show_entry(case, examinations[case.open_row], names, modality, actions, messages)


def _examinations(case: Case, modality: Modality | None) -> list[Examination]:
    """Of all the scans. Unless one is open, it opens the first of those that went best."""
    found = diagnoses_of(case.entries, modality)
    if found and case.open_row is None:
        statuses = [one.status for one in found]
        case.open_row = statuses.index(min(statuses, key=("ok", "refused", "error").index))
    return [examination_of(case, *x) for x in zip(case.entries, found, strict=True)]


def _modality_choice(case: Case) -> Modality | None:
    choice = st.segmented_control(
        "Kind of scan",
        list(_MODALITIES),
        default="Detect",
        required=True,
        key=f"modality-{case.key}",
        label_visibility="collapsed",
        persist_state="session",
    )
    return _MODALITIES[choice]


def _offer_study(case: Case) -> None:
    if case.regroupable:
        label = "Read these numbered pictures as one CT study"
        if st.toggle(label, case.as_study, key=f"study-{case.key}") != case.as_study:
            open_case(Case.of_files(case.regroupable, as_study=not case.as_study))
            st.rerun()


def _workstation_parts(
    case: Case, current: Examination, prior: Examination | None, work: Background | None = None
) -> DeltaGenerator:
    """Show the viewer and its panels, and give the reading's place. style.css arranges them."""
    reading = st.container(key="part-reading")
    with st.container(key="part-viewer"):
        show_viewer(case, current, prior, work)
    with st.container(key="part-panels"):
        show_panels(current)
    return reading


def _show_unfinished(case: Case, work: Background) -> None:
    current = work.so_far()
    with st.container(key="workstation"), _workstation_parts(case, current, None, work):
        st.info(
            plain(f"{current.entry.name} is being read. You can scroll it meanwhile."),
            icon=":material/hourglass_top:",
        )


def _show_entry(
    case: Case,
    current: Examination,
    names: Sequence[str],
    modality: Modality | None,
    actions: Sequence[DeltaGenerator],
    messages: DeltaGenerator,
) -> None:
    found, name, prior = current.diagnosis, names[case.open_row or 0], None
    if found.status == "error":
        case.shown = None
        forget("case-screen")
        st.error(plain(f"{name}: {found.reason}"), icon=":material/error:")
        return
    if found.reading:
        with actions[0]:
            choose_prior(case, current, names)
        with messages, showing_errors(), showing_progress():
            prior = prior_of(case, current, modality)

    with st.container(key="workstation"):
        with _workstation_parts(case, current, prior):
            if found.reading:
                reading_banner(found, name, current.left_out)
            else:
                st.warning(plain(f"No reading for {name}. {found.reason}"), icon=":material/block:")
        if found.reading:
            with st.container(key="part-answers", gap="xxsmall"):
                _show_answers(current)
        if prior:
            with st.container(key="part-change"):
                named = dict(zip(case.entries, names, strict=True))
                change_card(current, prior, named.get(prior.entry, prior.entry.name))
    if case.credit:
        quiet(case.credit)
    if found.reading:
        with actions[1]:
            offer_exports(case, current, prior)
        show_evidence(current, prior)


def _show_answers(current: Examination) -> None:
    found = current.diagnosis
    if not found.slices:
        model_cards(found)
        return
    st.html('<div class="part-title">The whole study</div>')
    with st.container(horizontal=True, gap="xsmall", key="study-answers"):
        if found.volumes:
            zones_card(found.volumes)
        model_cards(found, most_across=2 if len(found.answers) < 5 else 3)
