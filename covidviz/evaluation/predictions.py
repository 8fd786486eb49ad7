"""An outside model, known by a CSV file of its probabilities."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from covidviz.datasets.columns import ScanIndex
from covidviz.datasets.dataset import Dataset
from covidviz.datasets.labels import meaning_of
from covidviz.datasets.names import tidy
from covidviz.datasets.samples import Sample
from covidviz.datasets.table import USUAL_NAMES, Table, column_key, parse_share
from covidviz.diagnosis.inspection import Inspection
from covidviz.errors import CovidvizError
from covidviz.evaluation.questions import OPACITY
from covidviz.evaluation.scoring import Note, Scorer

_NEEDS = "It needs a column 'path', and a column of probabilities for each class."
_OF_A_MODEL = re.compile(r"(?:(.*) )?P\((.+)\)")  # as covidviz's own tables have them
_AFFIX = r"p|prob|proba|probability|score|pred|prediction|confidence"
_CALLS = {"pred", "prediction", "predicted", "predictedlabel", "predictedclass", "ypred", "ytrue"}
_SUM_TOLERANCE = 0.02


@dataclass(frozen=True)
class Predictions(Scorer):
    """One outside model's probabilities, by each scan's path."""

    file: Path
    title: str
    columns: tuple[str, ...]
    by_path: Mapping[Path, tuple[float, ...]]

    @property
    def name(self) -> str:
        return self.title

    @property
    def version(self) -> object:
        return self.columns, self.by_path

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.columns

    def applies(self, sample: Sample) -> bool:
        return sample.path in self.by_path

    def note(self, sample: Sample, inspection: Inspection) -> Note:
        return Note(self.by_path[sample.path])


def template(paths: Sequence[Path], classes: Sequence[str]) -> list[dict[str, str]]:
    """The rows of a file for an outside model to fill in."""
    return [{"path": path.as_posix(), **dict.fromkeys(classes, "")} for path in paths]


def read_predictions(table: Table, dataset: Dataset) -> list[Predictions]:
    """The model in a table, or each of several if its columns read "MODEL P(CLASS)"."""
    name = table.path.name
    if not (paths := table.usual("path")) or not (models := _probability_columns(table)):
        raise CovidvizError(f"{name} is no file of predictions. {_NEEDS}")
    scans = _scans_by_line(table, paths[0], dataset)
    found = []
    for model, columns in models.items():
        by_path: dict[Path, tuple[float, ...]] = {}
        for line, path in scans.items():
            cells = [table.rows[line][table.columns.index(column)] for column in columns.values()]
            try:
                if any(cells) and by_path.setdefault(path, row := _probabilities(cells)) != row:
                    raise CovidvizError("an earlier line gives this scan other probabilities.")
            except CovidvizError as error:
                raise CovidvizError(f"{name}, line {line}: {error}") from None
        if not by_path:
            raise CovidvizError(f"{name} has no probabilities yet. Fill in its columns.")
        title = f"{table.path.stem}: {model}" if len(models) > 1 else table.path.stem
        found.append(Predictions(table.path, title, _outputs([*columns], name), by_path))
    return found


def _probability_columns(table: Table) -> dict[str, dict[str, str]]:
    """By model, then by class."""
    models: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table.columns:
        if named := _OF_A_MODEL.fullmatch(column):
            models[named[1] or ""][tidy(named[2])] = column
    if models:
        return models
    others = {key for keys in USUAL_NAMES.values() for key in keys} | {"", "id", "index"}
    columns = [
        column
        for column in table.columns
        if column_key(column) not in others and not re.fullmatch(r"column \d+|Unnamed.*", column)
    ]
    columns = [x for x in columns if column_key(x) not in _CALLS] or columns
    bare = {re.sub(rf"^({_AFFIX})[\W_]+|[\W_]+({_AFFIX})$", "", tidy(x)): x for x in columns}
    # Beside the classes' own, a column "confidence" only repeats the largest of them.
    classes = {x: column for x, column in bare.items() if not re.fullmatch(_AFFIX, x)}
    return {"": classes or bare} if bare else {}


def _outputs(names: Sequence[str], file: str) -> tuple[str, ...]:
    """A single column is one class, and what it leaves of 1 is the other."""
    if names[1:]:
        return tuple(names)
    if re.fullmatch(_AFFIX, names[0]) or meaning_of(names[0]) in ("opacity", "pneumonia"):
        return OPACITY
    other = {"covid": "non-covid", "normal": "opacity"}.get(meaning_of(names[0]) or "")
    if other is None:
        raise CovidvizError(f"{file} has only the column '{names[0]}'. {_NEEDS}")
    return names[0], other


def _probabilities(cells: Sequence[str]) -> tuple[float, ...]:
    values = [parse_share(cell, "probability") for cell in cells]
    if len(values) == 1:
        return values[0], 1 - values[0]
    if abs((total := sum(values)) - 1) > _SUM_TOLERANCE:
        raise CovidvizError(f"its probabilities add up to {total:.2f}, and must to 1.")
    return tuple(value / total for value in values)


def _scans_by_line(table: Table, column: str, dataset: Dataset) -> dict[int, Path]:
    """A cell is the end of a scan's path or, failing all, a path to the dataset elsewhere."""
    own = {Path(os.path.abspath(dataset.shown(s.path))): s.path for s in dataset.readable}  # noqa: PTH100
    folder = Path(os.path.commonpath([path.parent for path in own]))
    # The apostrophe keeps a spreadsheet from running a name, and is no part of it.
    cells = [re.sub(r"^'(?=[=+@-])|^(\.\.[/\\])+", "", cell) for cell in table.cells(column)]
    for index in (ScanIndex(Path(folder.anchor), [*own]), ScanIndex(folder, [*own])):
        scans = {}
        for line, cell in zip(table.rows, cells, strict=True):
            found = [folder / cell] if folder / cell in own else index.find(cell) if cell else []
            if found[1:]:
                raise CovidvizError(
                    f"{table.path.name}, line {line}: {len(found)} scans are named '{cell}'. "
                    "Give its folder too."
                )
            if found:
                scans[line] = own[found[0]]
        if scans:
            return scans
    raise CovidvizError(f"{table.path.name} names none of this dataset's scans.")
