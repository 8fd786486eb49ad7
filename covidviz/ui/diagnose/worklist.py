"""The table of many scans."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from covidviz.diagnosis.records import as_row
from covidviz.diagnosis.result import Diagnosis
from covidviz.exports.wording import QUESTION, model_title, score_text, statement
from covidviz.plots.overlays import data_uri
from covidviz.plots.style import label_title
from covidviz.scans.framing import resize
from covidviz.ui.case import Case
from covidviz.ui.charts import download_csv
from covidviz.ui.components import component
from covidviz.ui.feedback import quiet
from covidviz.ui.memory import remembered_each

_HERE = Path(__file__).parent
_mount = component(
    "worklist", [_HERE / "worklist.js"], _HERE / "worklist.css", '<div class="worklist"></div>'
)
_OUTCOMES = {"ok": "read", "refused": "refused", "error": "failed"}


def distinct(names: Sequence[str]) -> list[str]:
    """A name that comes again gets a number that no other has."""
    taken, given = set(names), {}
    tried: Counter[str] = Counter()
    for name in names:
        unique = name
        while unique in given or (unique != name and unique in taken):
            tried[name] += 1
            unique = f"{name} ({tried[name] + 1})"
        given[unique] = name
    return list(given)


def show_worklist(case: Case, diagnoses: Sequence[Diagnosis], names: Sequence[str]) -> None:
    """A row for each scan. A click makes it the case's open row."""

    def open_row() -> None:
        if key in st.session_state:  # a click can arrive after the user has left the page
            case.open_row = st.session_state[key]["open"]

    key = f"worklist-{case.key}"
    models = list(dict.fromkeys(model for found in diagnoses for model in found.answers))
    data = {
        "headings": ["Scan", "Kind", QUESTION, "Score", *map(model_title, models), "Notes"],
        "rows": [
            {"number": number, **_row(found, name, models)}
            for number, (found, name) in enumerate(zip(diagnoses, names, strict=True))
        ],
        "open": case.open_row,
    }
    counts = Counter(str(found.status) for found in diagnoses)
    with st.container(horizontal=True, vertical_alignment="center", key="counts"):
        tally = ", ".join(f"{counts[status]:,} {word}" for status, word in _OUTCOMES.items())
        quiet(f"{tally}. Click a row to open it, or a heading to sort.")
        rows = [as_row(x) | {"file": name} for x, name in zip(diagnoses, names, strict=True)]
        download_csv("CSV", rows, "covidviz.csv")
    _mount(key=key, data=data, on_open_change=open_row)


def _row(found: Diagnosis, name: str, models: Sequence[str]) -> dict[str, Any]:
    kind = {"cxr": "X-ray", "ct": "CT", None: ""}[found.modality]
    if found.slices:
        kind = f"{kind or 'Series'}, {len(found.slices):,} slices"
    cells: list[dict[str, Any]] = [{"text": name}, {"text": kind}]
    if found.reading:
        cells.append({"text": found.reading.finding, "tone": found.reading.finding})
        cells.append({"text": score_text(found.reading.score), "order": found.reading.score})
        cells += (_answer_cell(found, model) for model in models)
    else:
        cells.append({"text": _OUTCOMES[found.status], "tone": _OUTCOMES[found.status]})
    return {
        "thumbnail": remembered_each("case-thumbnails", found, partial(_thumbnail, found)),
        "cells": cells,
        "note": found.reason or " ".join(found.notes),
    }


def _answer_cell(found: Diagnosis, model: str) -> dict[str, Any]:
    if model not in found.answers:
        return {"text": "", "order": -1}
    said = statement(model, found.answers[model])
    return {"text": label_title(said.label), "order": said.score}


def _thumbnail(found: Diagnosis) -> str | None:
    inspection = (found.slices[found.opening_slice] if found.slices else found).inspection
    if inspection is None:
        return None
    sides = [span.stop - span.start for span in inspection.box[::-1]]
    return data_uri(resize(inspection.square, *(max(1, 48 * x // max(sides)) for x in sides)))
