"""Several models on one dataset. The page, the command and the notebook all show this."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from covidviz.datasets.dataset import Dataset
from covidviz.datasets.names import tidy
from covidviz.datasets.samples import Sample
from covidviz.datasets.table import Table
from covidviz.errors import CovidvizError
from covidviz.evaluation.evaluate import Outcomes, observe
from covidviz.evaluation.measures import (
    ClassifierMeasure,
    ControlMeasure,
    InputCheckMeasure,
    ReadingMeasure,
    measure_for,
)
from covidviz.evaluation.predictions import read_predictions
from covidviz.evaluation.questions import TOPICS, Question
from covidviz.evaluation.scoring import Measure, Scorer, question_classes
from covidviz.evaluation.selection import Selection
from covidviz.evaluation.thresholds import Threshold, choose_threshold
from covidviz.models.cards import Figures
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import FAMILIES, shipped_classifiers
from covidviz.scans.scan import Modality

_LISTED_REFUSALS = 10


def find_models(
    names: Sequence[str], tables: Sequence[Table], dataset: Dataset, modality: Modality
) -> list[Measure]:
    """Stored models by name, and outside ones from their tables. By default, the shipped ones."""
    names = names if names or tables else shipped_classifiers(modality)
    models: list[Measure] = [
        measure_for(find_checkpoint(x, modality)) for x in dict.fromkeys(names)
    ]
    for outside in (x for table in tables for x in read_predictions(table, dataset)):
        taken, title, number = {*FAMILIES, *(model.name for model in models)}, outside.name, 1
        while title in taken:
            title = f"{outside.name} ({(number := number + 1)})"
        models.append(replace(outside, title=title))
    return models


def with_question(
    models: Sequence[Measure], topic: str | None, given: Mapping[str, str] = {}
) -> list[Measure]:
    """The models, to be scored on a topic. With none, each is scored on its own classes."""
    if topic not in (None, *TOPICS):
        raise CovidvizError(f"There is no question '{topic}'. Choose from {', '.join(TOPICS)}.")
    scorers = [x for x in models if isinstance(x, Scorer) and not isinstance(x, ReadingMeasure)]
    classes = question_classes(topic, scorers) if topic else None
    question = Question(classes, {tidy(name): tidy(meant) for name, meant in given.items()})
    return [replace(model, question=question) for model in models]


@dataclass(frozen=True, eq=False)
class Comparison:
    """What each model made of the same scans, from which all figures are drawn."""

    dataset: Dataset
    selection: Selection
    modality: Modality
    outcomes: dict[str, Outcomes]  # by model
    controls: dict[str, Outcomes]  # with the lungs blacked out
    include_seen: bool = False
    hidden_folder: Path | None = None  # paths begin below it, for those who may not know it

    def asked(self, models: Sequence[Measure], *, include_seen: bool) -> "Comparison":
        """Some of the same models, which may carry another question. None of them runs."""
        outcomes = {x.name: replace(self.outcomes[x.name], measure=x) for x in models}
        return replace(self, outcomes=outcomes, controls={}, include_seen=include_seen)

    def counted(self, model: str) -> Outcomes:
        """The scans that its figures rest on."""
        return self.outcomes[model] if self.include_seen else self.outcomes[model].new()

    def in_split(self, split: str) -> dict[str, Outcomes]:
        """What counts in a split, by each model for which anything does."""
        parts = {name: self.counted(name).by_split().get(split) for name in self.outcomes}
        return {name: part for name, part in parts.items() if part}

    @property
    def classes(self) -> tuple[str, ...]:
        """Those that all models are scored on, or none if each is on its own."""
        return next(iter(self.outcomes.values())).measure.question.classes or ()

    def paired(self, first: str, second: str, split: str) -> list[Outcomes]:
        """Both models' outcomes on the scans of a split that count for both."""
        pair = [self.counted(first), self.counted(second)]
        shared = {*pair[0].samples} & {*pair[1].samples}
        kept = [np.array([s in shared and s.split == split for s in x.samples], bool) for x in pair]
        return [found.where(inside) for found, inside in zip(pair, kept, strict=True)]

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """By model."""
        return {x: one.figures(include_seen=self.include_seen) for x, one in self.outcomes.items()}

    @cached_property
    def refused(self) -> dict[Sample, str]:
        """The scans that Diagnose would refuse, and why. They are scored all the same."""
        pairs = (zip(x.samples, x.refusals, strict=True) for x in self.outcomes.values())
        return {sample: reason for found in pairs for sample, reason in found if reason}

    def full_path(self, sample: Sample) -> Path:
        """A scan's path, as far as this user may know it."""
        path = self.dataset.shown(sample.path).absolute()
        return Path(os.path.relpath(path, self.hidden_folder)) if self.hidden_folder else path

    def validation(self) -> dict[str, Outcomes]:
        """Run the models that give scores on `val`."""
        scorers = [x.measure for x in self.outcomes.values() if isinstance(x.measure, Scorer)]
        for scorer in scorers:
            scorer.check(self.selection.validation)
        found = observe(scorers, self.selection.validation, self.modality)
        return {outcomes.measure.name: outcomes for outcomes in found}

    def thresholds(self, sensitivity: float) -> dict[str, Threshold]:
        """For each model, the threshold that reaches a sensitivity on `val`."""
        return {
            name: choose_threshold(
                found, self.counted(name), sensitivity, include_seen=self.include_seen
            )
            for name, found in self.validation().items()
        }

    def remarks(self) -> Iterator[str]:
        """What is refused, and why a model's figures rest on fewer scans than were chosen."""
        if count := len(self.refused):
            yield f"Diagnose would refuse {count:,} of the scans. They are scored all the same."
            for sample, reason in islice(self.refused.items(), _LISTED_REFUSALS):
                yield f"  {self.dataset.shown(sample.path)}: {reason}"
            if count > _LISTED_REFUSALS:
                yield "  The table of every scan lists the rest."
        for name, outcomes in self.outcomes.items():
            if unanswered := len(self.selection.samples) - len(outcomes.samples):
                yield f"{name} has no answer to measure for {unanswered:,} of the scans."
            if seen := int(outcomes.seen.sum()):
                fate = "which flatters it" if self.include_seen else "so these are left out"
                scans = f"{seen:,} of {len(outcomes.samples):,} scans"
                yield f"{name} was trained on {scans}, or on their patients, {fate}."

    def record(self, model: str) -> dict[str, Any]:
        """What `covidviz evaluate --json` prints."""
        outcomes, control = self.outcomes[model], self.controls.get(model)
        refused = zip(outcomes.samples, outcomes.refusals, strict=True)
        return {
            "model": model,
            "modality": self.modality,
            "seen_in_training": int(outcomes.seen.sum()),
            "refused": [{"path": str(self.full_path(s)), "reason": x} for s, x in refused if x],
            "figures": self.figures[model],
            "lungs_blacked_out": control.figures(include_seen=self.include_seen) if control else {},
        }


def compare(
    models: Sequence[Measure],
    dataset: Dataset,
    selection: Selection,
    modality: Modality,
    *,
    control: bool = False,
    include_seen: bool = False,
) -> Comparison:
    """Run the models. With `control`, each classifier also runs with the lungs blacked out."""
    samples = selection.samples
    for model in models:
        if not any(map(model.applies, samples)):
            raise CovidvizError(f"None of these scans can be used to measure {model.name}.")
        model.check(samples)
    classifiers = [model for model in models if control and isinstance(model, ClassifierMeasure)]
    controls = [ControlMeasure(x.checkpoint, question=x.question) for x in classifiers]
    # The input check is not told the modality: finding it is part of what is measured.
    checks = [model for model in models if isinstance(model, InputCheckMeasure)]
    told = [model for model in models if not isinstance(model, InputCheckMeasure)]
    found = observe([*controls, *told], samples, modality) + observe(checks, samples, None)
    by_name = {outcomes.measure.name: outcomes for outcomes in found[len(controls) :]}
    return Comparison(
        dataset,
        selection,
        modality,
        {model.name: by_name[model.name] for model in models},
        {outcomes.measure.name: outcomes for outcomes in found[: len(controls)]},
        include_seen,
    )
