"""What an experiment gives, and the results that ship with covidviz."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

import torch
from pydantic import ConfigDict, Field

from covidviz.datasets.samples import Sample
from covidviz.datasets.splits import patient_folds
from covidviz.errors import CovidvizError
from covidviz.models.spec import Settings
from covidviz.papers.options import Experiment
from covidviz.training.recipe import Recipe, load_recipe

Row = dict[str, str | float | None]


class Plot(Settings):
    """The data of one chart: x and y values, by the name of each series."""

    kind: Literal["lines", "bars"]
    x: str
    y: str
    series: Mapping[str, tuple[list[str] | list[float], list[float]]]


class Findings(Settings):
    """What an experiment measured, as a table and charts."""

    rows: list[Row]
    plots: list[Plot]
    summary: dict[str, float] = Field(default_factory=dict)

    @property
    def not_run(self) -> list[Row]:
        """The rows that have a note in place of figures."""
        return [row for row in self.rows if "note" in row]


class Result(Findings):
    """Findings as they are stored, with where they came from."""

    model_config = ConfigDict(extra="ignore")  # `--json` repeats the summary at the top level

    format_version: Literal[1] = 1
    experiment: str
    dataset: str
    setting: str
    command: str


@dataclass(frozen=True)
class Setup:
    """What an experiment runs on."""

    parts: dict[str, list[Sample]]  # each dataset, or the sources of a single one
    options: Experiment
    device: torch.device

    @property
    def samples(self) -> list[Sample]:
        """Of all the parts."""
        return [sample for part in self.parts.values() for sample in part]

    @property
    def classes(self) -> list[str]:
        """Their names, sorted."""
        return sorted({sample.label for sample in self.samples})

    def _folds(self, count: int) -> list[list[Sample]]:
        parts = patient_folds(self.samples, count)
        if not all(parts):
            raise CovidvizError(f"This experiment needs at least {count} patients.")
        return parts

    def split(self, training: int, of: int) -> tuple[list[Sample], list[Sample]]:
        """Training and test scans, by patient: `training` parts out of `of`, and the rest."""
        parts = self._folds(of)
        return [*chain(*parts[:training])], [*chain(*parts[training:])]

    def folds(self) -> list[tuple[list[Sample], list[Sample]]]:
        """Training and test scans for each of five folds, by patient."""
        parts = self._folds(5)
        return [([*chain(*parts[:i], *parts[i + 1 :])], test) for i, test in enumerate(parts)]

    def recipe(self, model: str, **changes: object) -> Recipe:
        """The paper's, at the size that was asked for."""
        recipe = load_recipe("paper", model=model, epochs=self.options.epochs, **changes)
        return recipe.model_copy(
            update={"input": recipe.input.model_copy(update={"size": self.options.size})}
        )


def paper_columns(report: Mapping[str, float], *names: str) -> Row:
    """Accuracy, and means over the classes under the bare names that the papers' tables use."""
    means = {x: report["balanced_accuracy" if x == "recall" else f"mean_{x}"] for x in names}
    return {"accuracy": report["accuracy"], **means}


def bars(rows: list[Row], name: str, *figures: str) -> Plot:
    """A bar for each of the `figures` of each row that was run, labelled by the column `name`."""
    shown = [row for row in rows if row.get(figures[0]) is not None]
    series = {
        figure: ([str(row[name]) for row in shown], [float(row[figure] or 0) for row in shown])
        for figure in figures
    }
    return Plot(kind="bars", x="", y="accuracy", series=series)


def stored_results() -> list[Result]:
    """Those that ship with covidviz."""
    paths = sorted((Path(__file__).parent / "measured").glob("*.json"))
    return [Result.model_validate_json(path.read_bytes()) for path in paths]
