"""Several models on the same scans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covidviz.datasets.samples import Sample
from covidviz.errors import CovidvizError
from covidviz.evaluation.evaluate import observe
from covidviz.evaluation.measures import ClassifierMeasure
from covidviz.metrics.classification import full_report
from covidviz.metrics.figures import Array
from covidviz.metrics.intervals import with_intervals
from covidviz.models.cards import ALL
from covidviz.models.checkpoints import Checkpoint

COVID_OR_NOT = ("covid", "non-covid")


@dataclass(frozen=True, eq=False)
class Comparison:
    samples: list[Sample]
    labels: tuple[str, ...]
    probabilities: dict[str, Array]  # by model, each (samples, labels)
    seen_in_training: dict[str, int]

    def column(self, name: str) -> Array:
        return np.array([getattr(sample, name) for sample in self.samples])

    def called(self, model: str) -> Array:
        return np.array(self.labels)[self.probabilities[model].argmax(1)]

    def table(self) -> list[dict[str, object]]:
        """A row for each model, source, class and figure, with its 95% interval."""
        sources = self.column("source")
        groups = {ALL: np.ones(len(sources), bool)}
        groups |= {str(x): sources == x for x in np.unique(sources) if len({*sources}) > 1}
        rows: list[dict[str, object]] = []
        for model in self.probabilities:
            for source, inside in groups.items():
                for key, figure in self._figures(model, inside, by_class=source == ALL).items():
                    name, _, label = key.partition("/")
                    where = {
                        "model": model,
                        "source": source,
                        "class": label or ALL,
                        "figure": name,
                    }
                    rows.append({**where, "scans": int(inside.sum()), **figure})
        return rows

    def _figures(self, model: str, inside: Array, *, by_class: bool) -> dict[str, dict[str, float]]:
        truth, probabilities = self.column("label")[inside], self.probabilities[model][inside]

        def measure(rows: Array) -> dict[str, float]:
            report = full_report(truth[rows], probabilities[rows], self.labels)
            return {name: value for name, value in report.items() if by_class or "/" not in name}

        return with_intervals(measure, self.column("patient")[inside])

    def scan_rows(self) -> list[dict[str, object]]:
        return [
            {
                "file": sample.path.name,
                "source": sample.source,
                "label": sample.label,
                **{
                    f"{model} P({label})": round(float(probabilities[number, column]), 5)
                    for model, probabilities in self.probabilities.items()
                    for column, label in enumerate(self.labels)
                },
            }
            for number, sample in enumerate(self.samples)
        ]


def shared_labels(checkpoints: Sequence[Checkpoint], *, covid_or_not: bool) -> tuple[str, ...]:
    known = {checkpoint.card.spec.labels for checkpoint in checkpoints}
    if covid_or_not and all("covid" in labels for labels in known):
        return COVID_OR_NOT
    if covid_or_not or len(known) > 1:
        raise CovidvizError(
            "These models know different classes. Compare them one at a time, or, if each has a "
            "class 'covid', as COVID-19 against the rest."
        )
    return known.pop()


def compare(
    checkpoints: Sequence[Checkpoint], samples: Sequence[Sample], labels: tuple[str, ...]
) -> Comparison:
    """`samples` must carry `labels`. Only scans that every model can read are used."""
    measures = [ClassifierMeasure(checkpoint) for checkpoint in checkpoints]
    common = [s for s in samples if all(measure.applies(s) for measure in measures)]
    if not common:
        raise CovidvizError("None of these scans can be read by all of the chosen models.")
    probabilities, seen = {}, {}
    for outcomes in observe(measures, common, checkpoints[0].card.spec.modality):
        checkpoint, notes = outcomes.measure.checkpoint, outcomes.notes
        if checkpoint.card.spec.labels != labels:
            covid = notes[:, checkpoint.card.spec.labels.index("covid")]
            notes = np.column_stack([covid, 1 - covid])
        probabilities[checkpoint.name] = notes
        seen[checkpoint.name] = int(outcomes.seen_in_training().sum())
    return Comparison(common, labels, probabilities, seen)
