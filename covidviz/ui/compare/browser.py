"""The failure browser: a confusion matrix whose cells open their scans."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import streamlit as st

from covidviz.datasets.samples import Sample
from covidviz.errors import CovidvizError
from covidviz.evaluation.comparison import Comparison
from covidviz.evaluation.evaluate import Outcomes
from covidviz.exports.wording import score_text
from covidviz.metrics.classification import confusion
from covidviz.metrics.figures import Array
from covidviz.plots.style import ORANGE, TEAL
from covidviz.ui.access import for_visitor
from covidviz.ui.compare.breakdowns import choose_model
from covidviz.ui.compare.scan_dialog import show_scan
from covidviz.ui.compare.tables import class_title
from covidviz.ui.feedback import plain, quiet
from covidviz.ui.memory import remembered

_PAGE_SIZE = 12
_MISTAKES, _DISAGREEMENTS = "All mistakes", "Disagreements"


def show_browser(comparison: Comparison, split: str) -> None:
    """A model's confusion matrix, beside the scans of the chosen cell or list."""
    counted = comparison.in_split(split)
    # What is on show: one of the two lists, or a cell as its true class and its call.
    state: dict[str, Any] = remembered("browsed", comparison.classes, lambda: {"shown": _MISTAKES})
    left, right = st.columns([4, 8], gap="medium")
    with left:
        outcomes = counted[name := choose_model("Model", [*counted], "browsed")]
        sources, chosen = outcomes.column("source"), []
        if len(present := np.unique(sources).tolist()) > 1:
            chosen = st.multiselect("Sources", present, placeholder="All sources")
        outcomes = outcomes.where(np.isin(sources, chosen or present))
        _matrix(outcomes, state)
        with st.container(horizontal=True):
            for title in (_MISTAKES, _DISAGREEMENTS)[: len(counted)]:
                kind = "primary" if state["shown"] == title else "secondary"
                st.button(title, type=kind, on_click=state.update, args=({"shown": title},))  # type: ignore[arg-type]

    scored, shown = outcomes.scored, state["shown"]
    titles, sureness = [*map(class_title, scored.classes)], scored.probabilities.max(1)
    if shown == _DISAGREEMENTS:
        rank, inside = _disagreement(outcomes, [*counted.values()])
        heading = "that the models call differently, the widest gap first"
    elif shown == _MISTAKES:
        rank, inside, heading = sureness, ~scored.right, "called wrongly, the surest first"
    else:
        rank, inside = sureness, (scored.truth == shown[0]) & (scored.called == shown[1])
        heading = f"labelled {titles[shown[0]]} and called {titles[shown[1]]}, the surest first"
    scans = [
        (sample, f"{sample.label}, called {titles[call]} ({score_text(score)})")
        for sample, call, score in zip(outcomes.samples, scored.called, sureness, strict=True)
    ]
    scans = [scans[number] for number in np.argsort(-rank, kind="stable") if inside[number]]
    with right:
        _gallery(comparison, scans, heading, (name, split, shown, *chosen))


def show_refused(comparison: Comparison, split: str) -> None:
    """The scans that Diagnose would refuse, each with the reason."""
    scans = [(sample, x) for sample, x in comparison.refused.items() if sample.split == split]
    _gallery(comparison, scans, f"in {split} that Diagnose would refuse", ("refused", split))


def _disagreement(outcomes: Outcomes, everyone: Sequence[Outcomes]) -> tuple[Array, Array]:
    """For each scan: how widely the probabilities spread, and whether the calls differ."""
    answers = [dict(zip(x.samples, x.scored.probabilities, strict=True)) for x in everyone]
    each = [np.array([x[sample] for x in answers if sample in x]) for sample in outcomes.samples]
    spread = np.array([shares.std(0).sum() for shares in each])
    return spread, np.array([np.ptp(shares.argmax(1)) > 0 for shares in each])


def _matrix(outcomes: Outcomes, state: dict) -> None:
    scored, styles = outcomes.scored, []
    classes = np.array(scored.classes)
    counts = confusion(classes[scored.truth], classes[scored.called], scored.classes)
    with st.container(key="matrix", gap="xxsmall"):
        for column, title in zip(_row(len(classes)), ["", *scored.classes], strict=True):
            with column:
                quiet(f"called {class_title(title)}" if title else "")
        for truth, row in enumerate(counts):
            first, *cells = _row(len(classes))
            with first:
                quiet(class_title(scored.classes[truth]))
            for called, (cell, count) in enumerate(zip(cells, row, strict=True)):
                key, place = f"cell-{truth}-{called}", {"shown": (truth, called)}
                cell.button(
                    f"{count:,}", key, on_click=state.update, args=(place,), width="stretch"
                )
                tone = (
                    f"{TEAL if truth == called else ORANGE} {0.6 * count / max(row.sum(), 1):.0%}"
                )
                ring = "outline: 2px solid currentColor;" * (state["shown"] == (truth, called))
                styles.append(
                    f".st-key-{key} button {{ height: {min(3.6, 10 / len(classes))}rem; {ring}"
                    f"background: color-mix(in srgb, {tone}, transparent); }}"
                )
    st.html(f"<style>.st-key-matrix {{ text-align: center; }} {' '.join(styles)}</style>")


def _row(classes: int) -> list:
    return st.columns(classes + 1, gap="xxsmall", vertical_alignment="center", wrap=False)


def _gallery(
    comparison: Comparison, scans: Sequence[tuple[Sample, str]], heading: str, key: tuple
) -> None:
    page, pages = 1, ceil(len(scans) / _PAGE_SIZE)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{len(scans):,} scan{'s' * (len(scans) != 1)}** {plain(heading)}")
        if pages > 1:
            page = st.pagination(pages, key=f"page-{key}-{pages}", max_visible_pages=5)
    with st.container(horizontal=True, gap="xsmall"):
        for number, (sample, caption) in [*enumerate(scans)][(page - 1) * _PAGE_SIZE :][
            :_PAGE_SIZE
        ]:
            with st.container(width=130, gap="xxsmall"):
                try:
                    st.image(sample.square(), width="stretch")
                except CovidvizError as error:  # the file has gone since the run
                    quiet(for_visitor(str(error)))
                    continue
                if st.button("Open", key=f"open-{number}-{hash(sample)}", width="stretch"):
                    show_scan(comparison, sample)
                quiet(caption)
