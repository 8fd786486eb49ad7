"""`covidviz.evaluate`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from covidviz.cli.terminal import remark
from covidviz.datasets.columns import NO_ANSWERS, Columns
from covidviz.datasets.dataset import open_dataset
from covidviz.datasets.table import Table, parse_table, read_table
from covidviz.diagnosis.inspection import detect_modality
from covidviz.errors import CovidvizError
from covidviz.evaluation.comparison import compare, find_models, with_question
from covidviz.evaluation.questions import Topic
from covidviz.evaluation.selection import select_scans
from covidviz.evaluation.tables import figure_columns, figure_rows, scan_rows
from covidviz.models.cards import ALL
from covidviz.notebook.arguments import Models, Paths, as_list, as_names, as_paths, check_modality
from covidviz.notebook.bars import showing_progress
from covidviz.scans.scan import Modality


def evaluate(
    datasets: Paths,
    *,
    models: Models | None = None,
    predictions: Paths | pd.DataFrame | None = None,
    question: Topic | None = None,
    splits: str | Iterable[str] = (),
    leave_out: str | Iterable[str] = (),
    mapping: Mapping[str, str] = {},
    include_seen: bool = False,
    sensitivity: float | None = None,
    modality: Modality | None = None,
    columns: Columns = NO_ANSWERS,
    by: str = "split",
) -> pd.DataFrame:
    """The figures of `covidviz evaluate`, whose options these are, with their 95% intervals.

    There is a row for each model and split. `by="source"` adds one for each source, and
    `by="scan"` gives every scan's answers in their place.
    """
    if by not in ("split", "source", "scan"):
        raise CovidvizError(f"There is no table by '{by}'. Choose 'split', 'source' or 'scan'.")
    check_modality(modality)
    tables = _tables(predictions)
    with showing_progress():
        dataset = open_dataset(as_paths(datasets), columns=columns)
        selection = select_scans(dataset, as_list(splits), as_list(leave_out))
        modality = modality or detect_modality(selection.samples)
        found = find_models(as_names(models), tables, dataset, modality)
        asked = with_question(found, question, mapping)
        comparison = compare(asked, dataset, selection, modality, include_seen=include_seen)
        thresholds = {} if sensitivity is None else comparison.thresholds(sensitivity)
    for text in (*dataset.remarks, selection.note, *comparison.remarks()):
        remark(text)
    if by == "scan":
        return pd.DataFrame(scan_rows(comparison))
    rows = [row for row in figure_rows(comparison) if by == "source" or row["source"] == ALL]
    for row in rows:
        threshold = thresholds.get(row["model"])
        if threshold and row["source"] == ALL and row["split"] in threshold.figures:
            measured = threshold.figures[row["split"]]
            row |= {"threshold": threshold.value, **figure_columns(measured, "_at_threshold")}
    return pd.DataFrame(rows)


def _tables(predictions: Paths | pd.DataFrame | None) -> list[Table]:
    if isinstance(predictions, pd.DataFrame):
        return [parse_table(Path("predictions"), predictions.to_csv().encode())]
    return [read_table(path) for path in as_paths(predictions)]
