"""What a user asks for, as a job. The pages and the command line fill in the same requests."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from covidviz import settings
from covidviz.datasets.columns import NO_ANSWERS, Columns
from covidviz.errors import CovidvizError
from covidviz.jobs.holds import unused_name
from covidviz.jobs.job import Job
from covidviz.papers.experiments import EXPERIMENTS
from covidviz.papers.options import Experiment
from covidviz.training.recipe import load_recipe


def as_flags(values: dict[str, Any]) -> list[str]:
    """Settings as a command's words. A list or a mapping repeats its flag."""
    words = []
    for key, given in values.items():
        if isinstance(given, dict):
            given = [f"{old}={new}" for old, new in given.items()]
        flag = "--lambda" if key == "class_weight" else f"--{key.replace('_', '-')}"
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None:
                words += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    return words


def column_flags(columns: Columns) -> list[str]:
    """The answers about a dataset's table, as a command's words."""
    roles = {role: name for role, name in columns.items() if role != "table"}
    return as_flags({"table": columns.get("table"), "column": roles})


@dataclass(frozen=True)
class TrainingRequest:
    """The arguments of `covidviz train`."""

    datasets: tuple[Path, ...] = ()  # by default, those that the recipe names
    recipe: str = "quick"
    changes: dict[str, Any] = field(default_factory=dict)  # to the recipe, named as the flags are
    name: str | None = None
    device: str = "auto"
    output: Path | None = None
    columns: Columns = field(default_factory=dict)

    def command(self, *, paths: bool = True) -> str:
        """The equal command. Cards get shared, so theirs names folders without `paths`."""
        words = ["covidviz", "train"]
        words += [str(path) if paths else path.resolve().name for path in self.datasets]
        words += column_flags(self.columns)
        words += ["--recipe", self.recipe if paths else Path(self.recipe).name]
        device = None if self.device == "auto" else self.device
        return shlex.join(words + as_flags({**self.changes, "device": device, "name": self.name}))

    def job(self) -> Job:
        """With the recipe loaded and checked, and a name chosen if none was given."""
        recipe = load_recipe(self.recipe, **self.changes)
        datasets = self.datasets or tuple(map(settings.find_dataset, recipe.datasets))
        if not datasets:
            raise CovidvizError("Name a dataset: a folder of class folders, a zip or a manifest.")
        default_name = (
            recipe.model if self.output else f"{datasets[0].resolve().stem}-{recipe.model}"
        )
        return Job(
            name=self.name or (default_name if self.output else unused_name(default_name)),
            command=self.command(paths=False),
            datasets=tuple(path.resolve() for path in datasets),
            columns=dict(self.columns),
            device=self.device,
            recipe=recipe,
            output=self.output and self.output.resolve(),
        )


def experiment_command(
    options: Experiment, datasets: Sequence[Path | str], columns: Columns
) -> str:
    """The command that runs the same experiment."""
    words = ["covidviz", "experiment", options.name, *map(str, datasets), *column_flags(columns)]
    return shlex.join(words + as_flags(options.model_dump(exclude={"name"}, exclude_defaults=True)))


def experiment_job(
    options: Experiment,
    datasets: Sequence[Path],
    device: str = "auto",
    columns: Columns = NO_ANSWERS,
) -> Job:
    """An unknown experiment is refused with a list of the known ones."""
    if options.name not in EXPERIMENTS:
        raise CovidvizError(
            f"There is no experiment '{options.name}'. Choose from {', '.join(EXPERIMENTS)}."
        )
    paths = tuple(path.resolve() for path in datasets)
    return Job(
        name=options.name,
        command=experiment_command(options, [path.name for path in paths], columns),
        datasets=paths,
        columns=dict(columns),
        device=device,
        experiment=options,
    )
