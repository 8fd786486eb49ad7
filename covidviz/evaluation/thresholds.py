"""A threshold for a wanted sensitivity: chosen on `val`, and measured on other scans."""

from dataclasses import dataclass

import numpy as np

from covidviz.errors import CovidvizError
from covidviz.evaluation.evaluate import Outcomes, seen_by
from covidviz.evaluation.scoring import Scorer
from covidviz.metrics.classification import at_threshold, predictive_values, threshold_for
from covidviz.metrics.figures import Array, Estimate, Resamples
from covidviz.metrics.intervals import with_intervals
from covidviz.models.cards import Measured


@dataclass(frozen=True)
class Threshold:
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
    positive, scores = (
        positives_and_scores(validation, of) if validation.samples else [np.empty(0)] * 2
    )
    if not positive.any():
        raise CovidvizError(
            f"No threshold can be chosen for {measure.name}: val has no positive scan that it "
            "has answered and was not trained on."
        )
    value = threshold_for(sensitivity, scores[positive])
    others = counted.where(np.array([s.path not in chosen_on for s in counted.samples], bool))
    figures = {
        split: measured_at(part, value, of=of, prevalence=prevalence)
        for split, part in others.by_split().items()
    }
    return Threshold(value, int(positive.sum()), figures)


def measured_at(
    outcomes: Outcomes, threshold: float, *, of: str | None = None, prevalence: float | None = None
) -> Measured:
    """Sensitivity and specificity, and the predictive values at a `prevalence`."""
    positive, scores = positives_and_scores(outcomes, of)

    def estimate(scans: Resamples) -> dict[str, Estimate]:
        rates = at_threshold(scans, positive, scores, threshold)
        return rates | (predictive_values(**rates, prevalence=prevalence) if prevalence else {})

    figures = with_intervals(estimate, outcomes.column("patient"))
    return Measured.model_validate({"scans": len(scores), "figures": figures})
