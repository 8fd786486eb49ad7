"""What the Train page says of a dataset before any training."""

import random
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import streamlit as st

from covidviz.datasets.audit import Audit, audit
from covidviz.datasets.dataset import Dataset
from covidviz.datasets.samples import Sample
from covidviz.datasets.splits import subsample
from covidviz.diagnosis.inspection import refusals
from covidviz.scans.framing import SQUARE_SIZE
from covidviz.scans.scan import Grey, Modality
from covidviz.ui.feedback import plain, showing_progress
from covidviz.ui.memory import remembered

_CHECKED_AT_ONCE = 120
_SHOWN_CLASSES, _SHOWN_SCANS = 12, 5


def show_audit(dataset: Dataset, root: Path) -> Audit:
    """The counts, the warnings and some scans of each class."""
    found = remembered("audit", dataset, lambda: audit(dataset))
    counts, notes = st.columns([2, 3], gap="medium")
    with counts:
        st.dataframe(pd.DataFrame.from_dict(found.counts, orient="index"))
        st.caption(" ".join(map(plain, [f"{found.summary}.", *found.notes])))
        for result in found.shortcut_check:
            st.caption(result)
    with notes:
        if found.obstacle:
            st.error(plain(found.obstacle), icon=":material/error:")
        if found.warnings:
            st.warning("\n".join(f"- {plain(warning)}" for warning in found.warnings))
        elif not found.obstacle:
            st.success("No imbalance, copies, patients across splits or border shortcut was found.")
    _thumbnails(dataset)
    _lists(dataset, found, root)
    return found


def _thumbnails(dataset: Dataset) -> None:
    """At the size that the models see, so that markers, frames and wrong views show."""
    turn = st.session_state.setdefault("thumbnail-turn", 0)

    def pick() -> dict[str, list[tuple[Grey, str]]]:
        rows = {}
        for label in sorted({sample.label for sample in dataset.readable})[:_SHOWN_CLASSES]:
            members = [sample for sample in dataset.readable if sample.label == label]
            chosen = random.Random(turn).sample(members, min(len(members), _SHOWN_SCANS))
            rows[label] = [(sample.square(), sample.path.name) for sample in chosen]
        return rows

    rows = remembered("thumbnails", (dataset, turn), pick)
    with st.container(height=600 if len(rows) > 3 else "content", border=False, gap="xsmall"):
        for label, pictures in rows.items():
            with st.container(horizontal=True):
                for picture, name in pictures:
                    with st.container(width=SQUARE_SIZE, gap="xxsmall"):
                        st.image(picture, width="stretch")
                        st.caption(f"**{plain(label)}** {plain(name[-24:])}")
    st.button(
        "Other scans",
        icon=":material/shuffle:",
        on_click=st.session_state.update,
        args=({"thumbnail-turn": turn + 1},),
    )


def _name(path: Path, root: Path) -> str:
    return str(path.relative_to(root)) if path.is_relative_to(root) else path.name


def _listing(title: str, rows: Sequence[dict[str, str]]) -> None:
    if rows:
        st.expander(f"{title} ({len(rows):,})").dataframe(rows, hide_index=True)


def _lists(dataset: Dataset, found: Audit, root: Path) -> None:
    def describe(sample: Sample) -> str:
        return f"{_name(sample.path, root)} ({sample.label}, {sample.split})"

    _listing(
        "Unreadable files", [{"file": _name(x, root), "why": why} for x, why in dataset.unreadable]
    )
    _listing("Copies", [{"scan": describe(a), "copy": describe(b)} for a, b in found.copies])
    _listing("Patients in several splits", [{"patient": x} for x in found.crossing_patients])


def show_refusals(dataset: Dataset, root: Path, modality: Modality) -> None:
    """How many scans the input check doubts: of a sample, or on request of all."""
    samples = dataset.readable
    if len(samples) > _CHECKED_AT_ONCE and not st.toggle(
        f"Run the input check on all {len(samples):,} scans"
    ):
        samples = subsample(samples, _CHECKED_AT_ONCE)
    with showing_progress():
        found = remembered(
            "refusals", (dataset, modality, len(samples)), lambda: refusals(samples, modality)
        )
    st.caption(
        f"The input check doubts {len(found)} of the {len(samples):,} scans that it saw. All are "
        "kept."
    )
    _listing("Doubted scans", [{"file": _name(s.path, root), "why": why} for s, why in found])
