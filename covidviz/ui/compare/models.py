"""The models to compare: the shipped ones, the user's own, and outside ones from CSV files."""

from pathlib import Path

import streamlit as st

from covidviz.datasets.dataset import Dataset
from covidviz.datasets.table import Table, parse_table
from covidviz.evaluation.comparison import find_models
from covidviz.evaluation.predictions import read_predictions, template
from covidviz.evaluation.questions import OPACITY
from covidviz.evaluation.scoring import Measure
from covidviz.exports.wording import model_title
from covidviz.models.checkpoints import find_checkpoint, trained_checkpoints
from covidviz.models.families import READING, shipped_classifiers
from covidviz.scans.scan import Modality
from covidviz.ui.charts import download_csv
from covidviz.ui.feedback import showing_errors
from covidviz.ui.memory import remembered, remembered_each
from covidviz.ui.uploads import drop_zone, self_closing_popover

_FILE = "File: "  # no model's name has a colon


def choose_models(dataset: Dataset, path: Path, modality: Modality) -> list[Measure]:
    """The chosen ones. A CSV file that is dropped joins them at once."""
    tables: dict[str, Table] = remembered_each("predictions", path, dict)
    shipped, key = [READING, *shipped_classifiers(modality)], f"compare-models-{path}"
    offered = [*shipped, *(x.name for x in trained_checkpoints(modality)), *tables]
    if added := st.session_state.pop("compare-added", None):
        st.session_state[key] = added
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect(
            "Models",
            offered,
            None if added else shipped,
            format_func=model_title,
            key=key,
            persist_state="session",
        )
        if table := _dropped_table(dataset, path, (*tables.values(),)):
            tables[name := _FILE + table.path.name] = table
            st.session_state["compare-added"] = [*dict.fromkeys([*chosen, name])]
            st.rerun()
    names = [name for name in chosen if name not in tables]
    files = [tables[name] for name in chosen if name in tables]
    if not chosen:
        return []
    versions = [find_checkpoint(name, modality).stamp for name in names]
    return remembered(
        "models", (dataset, versions, files), lambda: find_models(names, files, dataset, modality)
    )


def _dropped_table(dataset: Dataset, path: Path, known: tuple[Table, ...]) -> Table | None:
    with self_closing_popover("Outside model", ":material/add:", known):
        st.write(
            "Any model joins as a CSV file: a column `path`, and a column of probabilities for "
            "each of its classes. It stays in this browser's session."
        )
        paths = [
            x.path.relative_to(path) if x.path.is_relative_to(path) else x.path
            for x in dataset.readable
        ]
        download_csv("Template", lambda: template(paths, OPACITY), "predictions.csv")
        for file in drop_zone("Predictions", "compare-predictions", accept=False):
            with showing_errors(), file.open() as stream:
                table = parse_table(Path(file.name), stream.read())
                read_predictions(table, dataset)
                return table
    return None
