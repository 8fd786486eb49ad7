"""Diagnoses as JSON objects and table rows."""

from typing import Any

from covidviz.diagnosis.result import Diagnosis
from covidviz.diagnosis.volumes import Amount, Volumes


def as_record(diagnosis: Diagnosis) -> dict[str, Any]:
    """What `covidviz predict --json` prints."""
    record: dict[str, Any] = {"file": diagnosis.name, "status": diagnosis.status}
    if diagnosis.reading is None:
        return record | {"reason": diagnosis.reason}
    record |= {
        "modality": diagnosis.modality,
        "reading": {
            "finding": diagnosis.reading.finding,
            "score": round(diagnosis.reading.score, 4),
            "models_disagree": diagnosis.reading.disagreement,
        },
        "models": {
            name: {
                "label": answer.label,
                "probabilities": {k: round(p, 6) for k, p in answer.probabilities.items()},
            }
            for name, answer in diagnosis.answers.items()
        },
        **_share(diagnosis),
        "synthetic": diagnosis.synthetic,
        "notes": list(diagnosis.notes),
    }
    if diagnosis.volumes:
        record |= _volumes(diagnosis.volumes)
    if diagnosis.slices:
        record["slices"] = [
            {
                "file": one.name,
                "score": one.reading and round(one.reading.score, 4),
                **_share(one),
            }
            for one in diagnosis.slices
        ]
    return record


def _share(diagnosis: Diagnosis) -> dict[str, float]:
    share = diagnosis.opacity_share
    return {} if share is None else {"lesion_share": round(share, 4)}


def _volumes(volumes: Volumes) -> dict[str, Any]:
    record: dict[str, Any] = {
        "zone_shares": {zone: round(amount.share, 4) for zone, amount in volumes.zones.items()}
    }
    if volumes.in_millilitres:
        record["volumes"] = _millilitres(volumes.total) | {
            "sides": {side: _millilitres(volumes.side(side)) for side in ("right", "left")},
            "zones": {zone: _millilitres(amount) for zone, amount in volumes.zones.items()},
        }
    return record


def _millilitres(amount: Amount) -> dict[str, Any]:
    parts = ("lung", "opacity", "ground_glass", "consolidation")
    return {f"{part}_ml": round(getattr(amount, part), 1) for part in parts}


def as_row(diagnosis: Diagnosis) -> dict[str, Any]:
    """One flat row of the results table."""
    record = as_record(diagnosis)
    reading = record.get("reading", {})
    row = {
        "file": diagnosis.name,
        "status": diagnosis.status,
        "modality": diagnosis.modality,
        "finding": reading.get("finding"),
        "score": reading.get("score"),
        "lesion_share": record.get("lesion_share"),
        **{key: record.get("volumes", {}).get(key) for key in ("lung_ml", "opacity_ml")},
        "synthetic": record.get("synthetic"),
        "note": diagnosis.reason or " ".join(diagnosis.notes),
    }
    for name, answer in record.get("models", {}).items():
        row[name] = answer["label"]
        row |= {f"{name} P({label})": p for label, p in answer["probabilities"].items()}
    return row
