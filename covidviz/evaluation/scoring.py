"""What it takes to measure a model, and the figures of any model that gives probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from covidviz.datasets.labels import clear_class
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.inspection import Inspection
from covidviz.errors import CovidvizError
from covidviz.evaluation.questions import COVID, OPACITY, SET_ASIDE, Question, in_opacity_terms
from covidviz.metrics.classification import at_threshold, class_figures, overall_figures
from covidviz.metrics.figures import Array, Estimate, Resamples
from covidviz.models.checkpoints import Checkpoint

CALLED_FROM = 0.5  # the score at which a scan counts as called opacity


class Note(NamedTuple):
    """What is kept of one model on one scan."""

    values: Sequence[float]
    embedding: Array | None = None


@dataclass(frozen=True)
class Measure:
    """A model, what is noted of it on one scan, and the figures drawn from the notes."""

    question: Question = field(default_factory=Question, kw_only=True)

    @property
    def name(self) -> str:
        """What results are listed under."""
        raise NotImplementedError

    @property
    def version(self) -> object:
        """Changes when its answers may."""
        raise NotImplementedError

    def trained(self, *, to_rank: bool = False) -> Sequence[Checkpoint]:
        """Whose training scans it has seen. With `to_rank`, a mere rescaling doesn't count."""
        return ()

    def applies(self, sample: Sample) -> bool:
        """Whether the model can be measured on this scan."""
        return not sample.lungs_only

    def check(self, samples: Sequence[Sample]) -> None:
        """Raise, before any model runs, if these scans' classes can't be scored."""

    def note(self, sample: Sample, inspection: Inspection) -> Note:
        """Run the model on one scan."""
        raise NotImplementedError

    def figures(
        self, scans: Resamples, samples: Sequence[Sample], notes: Array
    ) -> dict[str, Estimate]:
        """By name, from a row of `notes` for each sample."""
        raise NotImplementedError

    def details(
        self, scans: Resamples, samples: Sequence[Sample], notes: Array
    ) -> dict[str, Estimate]:
        """More figures, which a single source has too few scans for."""
        return {}


@dataclass(frozen=True, eq=False)
class Scored:
    """One model's answers to a question."""

    classes: tuple[str, ...]
    truth: Array  # each scan's place in `classes`
    probabilities: Array  # (scans, classes)

    @property
    def called(self) -> Array:
        """Each scan's likeliest class, as its place in `classes`."""
        return self.probabilities.argmax(1)

    @property
    def right(self) -> Array:
        """Whether that is its true class."""
        return self.called == self.truth

    def one_against_the_rest(self, name: str) -> tuple[Array, Array]:
        """Which scans are of this class, and their scores for it."""
        number = self.classes.index(name)
        return self.truth == number, self.probabilities[:, number]


class Scorer(Measure):
    """A model that gives each of its `outputs` a probability. Merged, they answer the question."""

    @property
    def outputs(self) -> tuple[str, ...]:
        """What its probabilities stand for."""
        raise NotImplementedError

    @property
    def clear_output(self) -> str | None:
        """The output that stands for no finding, if one does."""
        return clear_class(self.outputs)

    @property
    def classes(self) -> tuple[str, ...]:
        """Those of the question, or else its own."""
        return self.question.classes or self.outputs

    @property
    def figure_labels(self) -> tuple[str, ...]:
        """How figures' names call the classes. With none, only the figures of opacity are given."""
        return () if self.question.classes == OPACITY else self.classes

    def probabilities(self, notes: Array) -> Array:
        """(scans, outputs), from the notes."""
        return notes

    def merging(self) -> dict[str, str | None]:
        """The class that each output counts as, or None if that is unclear."""
        question, classes = self.question, self.classes
        if question.classes == OPACITY and self.clear_output:
            return {x: "clear" if x == self.clear_output else "opacity" for x in self.outputs}
        merged = {
            x: question.counts_as(x, classes)
            or question.counts_as(question.given.get(x, x), classes)
            for x in self.outputs
        }
        if question.classes == COVID:
            return {output: name or "non-covid" for output, name in merged.items()}
        return {x: name for x, name in merged.items() if name or question.given.get(x) != SET_ASIDE}

    @property
    def can_answer(self) -> bool:
        """Whether it tells the classes apart, or may once its outputs have been explained."""
        if in_opacity_terms(self.outputs):
            return bool(in_opacity_terms(self.classes))
        merged = {*self.merging().values()}
        return None in merged or len(merged) > 1

    def matching(self, samples: Sequence[Sample]) -> dict[str, str | None]:
        """The class that each of the samples' counts as, or None if that is unclear."""
        return self.question.match([*filter(self.applies, samples)], self.classes)

    def check(self, samples: Sequence[Sample]) -> None:
        classes = ", ".join(self.classes)
        if not self.can_answer:
            raise CovidvizError(
                f"{self.name} can't tell these apart: {classes}. Choose another --question."
            )
        for matched, way_out in (
            (self.matching(samples), "use --leave-out or another --question"),
            (self.merging(), f"set that output aside by mapping it to '{SET_ASIDE}'"),
        ):
            if unclear := [name for name, meant in matched.items() if meant is None]:
                raise CovidvizError(
                    f"The class '{unclear[0]}' is none of those that {self.name} is scored on: "
                    f"{classes}. Say which it is, as in --map '{unclear[0]}={self.classes[0]}', "
                    f"or {way_out}."
                )

    def scored(self, samples: Sequence[Sample], notes: Array) -> Scored:
        """The true classes, and its outputs merged into the same."""
        places = {name: self.classes.index(x or "") for name, x in self.matching(samples).items()}
        merging = self.merging()
        joins = np.array([[merging.get(x) == name for name in self.classes] for x in self.outputs])
        merged = self.probabilities(notes) @ joins
        if self.classes == OPACITY:  # as Diagnose has it, to the last digit
            merged[:, 0] = 1 - merged[:, 1]
        elif not joins.any(1).all():
            merged /= merged.sum(1, keepdims=True).clip(1e-30)
        return Scored(self.classes, np.array([places[s.label] for s in samples], int), merged)

    def opacity(self, scored: Scored, notes: Array) -> tuple[Array, Array] | None:
        """Which scans have an opacity, and their scores for one, if the classes tell."""
        merging = self.merging()
        clear = "clear" if self.classes == OPACITY else merging.get(self.clear_output or "")
        if clear is None or self.question.classes == COVID:
            return None
        is_clear = np.array([merging.get(output) == clear for output in self.outputs])
        return scored.truth != self.classes.index(clear), 1 - self.probabilities(notes) @ is_clear

    def figures(
        self, scans: Resamples, samples: Sequence[Sample], notes: Array
    ) -> dict[str, Estimate]:
        scored, labels = self.scored(samples, notes), self.figure_labels
        figures: dict[str, Estimate] = {}
        if labels:
            figures |= overall_figures(scans, scored.truth, scored.probabilities, labels)
        if opacity := self.opacity(scored, notes):
            has_opacity, scores = opacity
            figures["auc"] = scans.auc(has_opacity, scores)
            figures |= at_threshold(scans, has_opacity, scores, CALLED_FROM)
            figures["opacity_accuracy"] = scans.share((scores >= CALLED_FROM) == has_opacity)
            figures["calibration_error"] = scans.calibration_error(has_opacity, scores)
        if {"covid", "normal", "pneumonia"} <= {*labels}:
            normal = labels.index("normal")
            is_covid, covid = scored.one_against_the_rest("covid")
            odds = covid / scored.one_against_the_rest("pneumonia")[1].clip(1e-30)
            figures["covid_not_called_normal"] = scans.share(scored.called != normal, is_covid)
            figures["auc_covid_against_pneumonia"] = scans.auc(
                is_covid, odds, scored.truth != normal
            )
        return figures

    def details(
        self, scans: Resamples, samples: Sequence[Sample], notes: Array
    ) -> dict[str, Estimate]:
        if not self.figure_labels:
            return {}
        scored = self.scored(samples, notes)
        return class_figures(scans, scored.truth, scored.probabilities, self.figure_labels)


def question_classes(topic: str, scorers: Sequence[Scorer]) -> tuple[str, ...]:
    """The classes of a topic. Those of "classes" are the fewest that any of the models knows."""
    if topic != "classes":
        return {"opacity": OPACITY, "covid": COVID}[topic]
    fewest = min((scorer.outputs for scorer in scorers), key=len, default=OPACITY)
    return OPACITY if in_opacity_terms(fewest) else COVID if {*fewest} == {*COVID} else fewest
