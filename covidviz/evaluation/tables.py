"""A comparison as rows, for spreadsheets and data frames."""

from typing import Any

from covidviz.evaluation.comparison import Comparison
from covidviz.evaluation.scoring import Scorer
from covidviz.models.cards import Measured


def figure_columns(measured: Measured, ending: str = "") -> dict[str, float | None]:
    """Each figure, then the ends of its interval, as in "auc", "auc_low" and "auc_high"."""
    return {
        f"{name}{ending}{part}": value
        for name, x in measured.figures.items()
        for part, value in (("", x.value), ("_low", x.low), ("_high", x.high))
    }


def figure_rows(comparison: Comparison) -> list[dict[str, Any]]:
    """A row for each model, split and source or pool of sources."""
    return [
        {"model": model, "split": split, "source": source, "scans": x.scans, **figure_columns(x)}
        for model, figures in comparison.figures.items()
        for split, groups in figures.items()
        for source, x in groups.items()
    ]


def scan_rows(comparison: Comparison) -> list[dict[str, Any]]:
    """A row for each scan, with every model's answer. It can be read back as predictions."""
    rows: dict[object, dict[str, Any]] = {
        sample: {
            "path": str(comparison.full_path(sample)),
            "patient": sample.patient if sample.has_patient_id else "",
            "split": sample.split,
            "source": sample.source,
            "label": sample.label,
            "refused": comparison.refused.get(sample, ""),
        }
        for sample in comparison.selection.samples
    }
    for model, outcomes in comparison.outcomes.items():
        for sample, seen in zip(outcomes.samples, outcomes.seen.tolist(), strict=True):
            rows[sample][f"{model} seen in training"] = seen if outcomes.measure.trained() else None
        if isinstance(outcomes.measure, Scorer):
            scored = outcomes.scored
            columns = [f"{model} P({name})" for name in scored.classes]
            for sample, shares in zip(outcomes.samples, scored.probabilities.tolist(), strict=True):
                rows[sample] |= {x: round(p, 8) for x, p in zip(columns, shares, strict=True)}
    return [*rows.values()]
