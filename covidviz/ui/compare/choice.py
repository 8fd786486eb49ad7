"""Choosing models, scans and a question. The choices outlast a visit to another page."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from covidviz.datasets.dataset import Dataset
from covidviz.datasets.samples import SPLITS
from covidviz.diagnosis.inspection import detect_modality
from covidviz.evaluation.comparison import Comparison, compare, with_question
from covidviz.evaluation.predictions import Predictions
from covidviz.evaluation.questions import SET_ASIDE
from covidviz.evaluation.scoring import Measure, Scorer
from covidviz.evaluation.selection import HELD_OUT, Selection, select_scans
from covidviz.exports.wording import model_title
from covidviz.jobs.requests import as_flags, column_flags
from covidviz.scans.scan import Modality
from covidviz.ui.access import for_visitor, may_manage
from covidviz.ui.compare.models import choose_models
from covidviz.ui.compare.tables import class_title
from covidviz.ui.dataset_choice import choose_dataset, chosen_columns, opened
from covidviz.ui.feedback import plain, quiet, showing_progress
from covidviz.ui.memory import remembered

_QUESTIONS = {
    "opacity": "Opacity against clear",
    "classes": "Shared classes",
    "covid": "COVID-19 against the rest",
}


@dataclass(frozen=True)
class _Matching:
    given: dict[str, str]
    left_out: list[str]  # of the dataset's classes


def chosen_comparison() -> tuple[Comparison, str] | None:
    """The comparison, once it has been run, and the command that gives the same figures."""
    left, right = st.columns([3, 2], vertical_alignment="bottom")
    with left:
        path = choose_dataset("compare-dataset")
    if path is None:
        return None
    dataset = opened(path)
    with st.spinner("Looking at the scans"):
        modality = remembered("modality", dataset, lambda: detect_modality(dataset.readable))
    with right:
        splits = _choose_splits(dataset, path)
    models = choose_models(dataset, path, modality)
    if not models:
        return None

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        topic = st.segmented_control(
            "Question",
            [*_QUESTIONS],
            default="opacity",
            required=True,
            format_func=_QUESTIONS.__getitem__,
            key="compare-question",
            label_visibility="collapsed",
            persist_state="session",
        )
        include_seen = st.toggle(
            "Count scans seen in training", key="compare-seen", persist_state="session"
        )
        beside = st.container(width="content")
    able = [x for x in with_question(models, topic) if isinstance(x, Scorer) and x.can_answer]
    if unable := [model_title(x.name) for x in models if x.name not in {y.name for y in able}]:
        quiet(f"Left out, with no answer to this question: {', '.join(unable)}.")
    if not able:
        return None
    matching = _match_classes(able, select_scans(dataset, splits), str(path), beside)
    if matching is None:
        return None

    selection = select_scans(dataset, splits, matching.left_out)
    asked = with_question(able, topic, matching.given)
    if (found := _run(asked, dataset, selection, modality)) is None:
        return None
    flags = {
        "model": [model.name for model in asked if not isinstance(model, Predictions)],
        "predictions": [*dict.fromkeys(x.file for x in asked if isinstance(x, Predictions))],
        "question": topic,
        "split": splits,
        "leave_out": matching.left_out,
        "map": matching.given,
    }
    words = ["covidviz", "evaluate", for_visitor(str(path)), *column_flags(chosen_columns(path))]
    words += as_flags(flags) + ["--include-seen"] * include_seen
    found = replace(found, hidden_folder=None if may_manage() else path.parent)
    inputs = found.outcomes, asked, include_seen
    comparison = remembered("asked", inputs, lambda: found.asked(asked, include_seen=include_seen))
    return comparison, shlex.join(words)


def _choose_splits(dataset: Dataset, path: Path) -> list[str]:
    """A dataset that names none is evaluated whole."""
    if dataset.unsplit:
        return []
    present = [split for split in SPLITS if any(s.split == split for s in dataset.readable)]
    usual = [split for split in present if split in HELD_OUT] or present
    chosen = st.pills(
        "Splits",
        present,
        selection_mode="multi",
        default=usual,
        key=f"compare-splits-{path}",
        persist_state="session",
    )
    return [*(chosen or usual)]


def _match_classes(
    models: Sequence[Scorer], selection: Selection, key: str, beside: DeltaGenerator
) -> _Matching | None:
    """What the dataset's classes and the unclear outputs count as, or None while one is open."""
    classes = models[0].classes
    guesses = models[0].question.match([*selection.samples, *selection.validation], classes)
    outputs = [name for model in models for name, meant in model.merging().items() if not meant]
    shown = dict.fromkeys(outputs) | guesses
    options = [*classes, SET_ASIDE]
    if None in shown.values():
        place = st.container(border=True, horizontal=True)
    else:
        place = beside.popover("Classes", icon=":material/swap_horiz:")
    chosen = {
        name: place.selectbox(
            f"'{plain(name)}' counts as",
            options,
            options.index(guess) if guess else None,
            format_func=lambda x: "(leave it out)" if x == SET_ASIDE else class_title(x),
            key=f"compare-means-{key}-{classes}-{name}",
            width=210,
            persist_state="session",
        )
        for name, guess in shown.items()
    }
    if None in chosen.values():
        st.info("Say what each of these classes counts as.")
        return None
    left_out = [name for name in guesses if chosen[name] == SET_ASIDE]
    given = {
        name: meant
        for name, meant in chosen.items()
        if meant and (name in outputs or meant not in (shown[name], SET_ASIDE))
    }
    return _Matching(given, left_out)


def _run(
    models: Sequence[Measure], dataset: Dataset, selection: Selection, modality: Modality
) -> Comparison | None:
    """Models that have answered these scans don't run again, whatever the question."""
    versions = {model.name: model.version for model in models}
    kept: dict[str, Any] = remembered("compared", (dataset, selection), dict)
    if any(kept.get("versions", {}).get(name) != x for name, x in versions.items()):
        quiet(selection.note)
        with st.container(horizontal=True):
            if not st.button(f"Evaluate on {len(selection.samples):,} scans", type="primary"):
                return None
            # Any click ends the running script. Scans already done stay cached on disk.
            st.button("Stop", icon=":material/stop:")
        with showing_progress():
            kept.update(comparison=compare(models, dataset, selection, modality), versions=versions)
        st.rerun()
    return kept["comparison"]
