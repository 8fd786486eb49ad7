"""Choosing models and scans to compare them on."""

import streamlit as st

from covidviz.datasets.labels import match_labels
from covidviz.datasets.samples import SPLITS, Sample
from covidviz.diagnosis.inspection import detect_modality
from covidviz.evaluation.comparison import Comparison, compare, shared_labels
from covidviz.evaluation.evaluate import relabel
from covidviz.exports.wording import model_title
from covidviz.models.checkpoints import Checkpoint, find_checkpoint, trained_checkpoints
from covidviz.models.families import shipped_classifiers
from covidviz.ui.dataset_choice import choose_dataset, opened
from covidviz.ui.feedback import plain, showing_progress
from covidviz.ui.memory import remembered

_LEAVE_OUT = "(leave it out)"


def chosen_comparison() -> tuple[Comparison, list[Checkpoint]] | None:
    if (path := choose_dataset("compare-dataset")) is None:
        return None
    dataset = opened(path)
    modality = remembered("modality", dataset, lambda: detect_modality(dataset.readable))
    offered = [
        *shipped_classifiers(modality),
        *(checkpoint.name for checkpoint in trained_checkpoints(modality)),
    ]
    present = [split for split in SPLITS if any(s.split == split for s in dataset.readable)]
    held_out = [split for split in present if split in ("test", "external")]
    first, second = st.columns([3, 2], vertical_alignment="bottom")
    names = first.multiselect(
        "Models", offered, shipped_classifiers(modality), format_func=model_title
    )
    splits = second.multiselect("Splits", present, held_out or present, key=f"splits-{path}")
    covid_or_not = st.toggle("Score as COVID-19 against the rest")
    if not names or not splits:
        return None

    checkpoints = [find_checkpoint(name, modality) for name in names]
    labels = shared_labels(checkpoints, covid_or_not=covid_or_not)
    samples = _matched([s for s in dataset.readable if s.split in splits], labels)
    if not samples:
        return None
    request = ([checkpoint.stamp for checkpoint in checkpoints], samples, labels)
    if st.session_state.get("compared", (None,))[0] != request:
        with st.container(horizontal=True):
            if not st.button(f"Evaluate on {len(samples):,} scans", type="primary"):
                return None
            # Any click ends the running script. Scans already done stay cached on disk.
            st.button("Stop", icon=":material/stop:")
        with showing_progress():
            st.session_state["compared"] = request, compare(checkpoints, samples, labels)
        st.rerun()
    return st.session_state["compared"][1], checkpoints


def _matched(samples: list[Sample], labels: tuple[str, ...]) -> list[Sample]:
    """The samples under the models' labels, or none while a class is still unmatched."""
    guesses = match_labels(sorted({sample.label for sample in samples}), labels)
    options = [*labels, _LEAVE_OUT]
    chosen: dict[str, str | None] = {name: name for name in guesses if name in labels}
    with st.container(horizontal=True):
        for name in (name for name in guesses if name not in labels):
            index = options.index(guess) if (guess := guesses[name]) else None
            chosen[name] = st.selectbox(f"'{plain(name)}' means", options, index, width=230)
    if None in chosen.values():
        st.info("Say which of the models' classes each of the dataset's means.")
        return []
    mapping = {name: label for name, label in chosen.items() if label and label != _LEAVE_OUT}
    return relabel([sample for sample in samples if sample.label in mapping], labels, mapping)
