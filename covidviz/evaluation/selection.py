"""Which of a dataset's scans are evaluated."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from covidviz.datasets.dataset import Dataset, select
from covidviz.datasets.samples import SPLITS, Sample
from covidviz.errors import CovidvizError
from covidviz.models.cards import ALL

HELD_OUT = ("test", "external")


@dataclass(frozen=True)
class Selection:
    """The scans to evaluate, each with the split that it counts in."""

    samples: list[Sample]
    validation: list[Sample]  # what a threshold is chosen on
    note: str  # which scans these are, and why

    @property
    def paths(self) -> list[Path]:
        """Every scan that a model may be asked about."""
        return [*dict.fromkeys(sample.path for sample in (*self.samples, *self.validation))]


def select_scans(
    dataset: Dataset, splits: Collection[str] = (), leave_out: Collection[str] = ()
) -> Selection:
    """By default the held-out splits, and the whole of a dataset that names no splits.

    A whole dataset counts as `test`, and so does every scan with the split "all".
    """
    if unknown := sorted({*splits} - {*SPLITS, ALL}):
        raise CovidvizError(f"There is no split '{unknown[0]}'. Choose from {', '.join(SPLITS)}.")
    kept = select(dataset.readable, leave_out=leave_out)
    whole = {s.path for s in kept if ALL in splits or (not splits and s.path in dataset.unsplit)}
    samples = [
        replace(sample, split="test") if sample.path in whole else sample
        for sample in kept
        if sample.path in whole or sample.split in (splits or HELD_OUT)
    ]
    if not samples:
        raise CovidvizError(
            "The dataset has no scans in that split. Try --split all."
            if kept
            else "Every scan was left out."
        )
    present = " and ".join(x for x in SPLITS if any(sample.split == x for sample in samples))
    note = f"{len(samples):,} of the {len(kept):,} scans are evaluated: those in {present}."
    if len(whole) == len(kept):
        reason = "" if splits else "The dataset names no splits. "
        note = f"{reason}All {len(kept):,} scans are evaluated, as test."
    elif whole:
        note += f" Test takes in all {len(whole):,} scans of what names no splits."
    return Selection(samples, [sample for sample in kept if sample.split == "val"], note)
