"""A threshold for a wanted sensitivity: chosen on `val`, and measured on other scans."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from covidviz.errors import CovidvizError
from covidviz.evaluation.evaluate import Outcomes, seen_by
from covidviz.evaluation.scoring import Scorer
from covidviz.metrics.classification import at_threshold, predictive_values, threshold_for
from covidviz.metrics.figures import Array
from covidviz.metrics.intervals import with_intervals
from covidviz.models.cards import Measured


@dataclass(frozen=True)
class Threshold:
    """A score from which scans are called positive, and what it gives."""

    value: float
    positives: int  # in `val`, which it was chosen on
    figures: dict[str, Measured]  # by split


def positives_and_scores(outcomes: Outcomes, of: str | None = None) -> tuple[Array, Array]:
    """Of one class against the rest. By default that is opacity, or else the first class."""
    assert isinstance(outcomes.measure, Scorer)
    scored = outcomes.scored
    opacity = None if of else outcomes.measure.opacity(scored, outcomes.notes)
    return opacity or scored.one_against_the_rest(of or scored.classes[0])


def choose_threshold(
    validation: Outcomes,
    counted: Outcomes,
    sensitivity: float,
    *,
    of: str | None = None,
    prevalence: float | None = None,
    include_seen: bool = False,
) -> Threshold:
    """No scan that it is chosen on is among those that it is measured on."""
    if not 0 < sensitivity <= 1:
        raise CovidvizError("A sensitivity is above 0 and at most 1, such as 0.9.")
    measure, chosen_on = validation.measure, {sample.path for sample in validation.samples}
    if not include_seen:
        rankers = measure.trained(to_rank=True)
        validation = validation.where(
            ~seen_by(rankers, validation.samples, validation.fingerprints)
        )
    scores = np.empty(0)
    if validation.samples:
        positive, scores = positives_and_scores(validation, of)
        scores = scores[positive]
    if not len(scores):
        raise CovidvizError(
            f"No threshold can be chosen for {measure.name}: val has no positive scan that it "
            "has answered and was not trained on."
        )
    value = threshold_for(sensitivity, scores)
    others = counted.where(np.array([s.path not in chosen_on for s in counted.samples], bool))
    figures = {
        split: measured_at(part, value, of=of, prevalence=prevalence)
        for split, part in others.by_split().items()
    }
    return Threshold(value, len(scores), figures)


def measured_at(
    outcomes: Outcomes, threshold: float, *, of: str | None = None, prevalence: float | None = None
) -> Measured:
    """Sensitivity and specificity, and the predictive values at a `prevalence`."""
    positive, scores = positives_and_scores(outcomes, of)
    rates = partial(at_threshold, positive=positive, scores=scores, threshold=threshold)
    figures = with_intervals(rates, outcomes.column("patient"))
    if prevalence and len(figures) == 2:
        # Both rise with both rates, so the rates' own intervals bound them. Resampling would be
        # far too sure where there was no false alarm.
        sensitivity, specificity = figures["sensitivity"], figures["specificity"]
        ends = {
            x: predictive_values(sensitivity[x], specificity[x], prevalence) for x in sensitivity
        }
        for name in ends["value"]:
            figures[name] = {end: found[name] for end, found in ends.items()}
    return Measured.model_validate({"scans": len(scores), "figures": figures})
