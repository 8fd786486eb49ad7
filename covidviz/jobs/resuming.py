"""A run keeps the split that it began with, so its weights never meet a scan that tests them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covidviz.datasets.dataset import Dataset
from covidviz.datasets.samples import Split
from covidviz.errors import CovidvizError
from covidviz.jobs.runs import Run


class _Entry(NamedTuple):
    scan: str  # its path and its fingerprint, as a file may be replaced under the same name
    label: str
    split: Split | None


def as_begun(run: Run, dataset: Dataset) -> Dataset:
    """The dataset as the run first had it, less what has gone. A new run notes its split."""
    entries = [
        _Entry(f"{dataset.shown(sample.path)} {mark.tobytes().hex()}", sample.label, sample.split)
        for sample, mark in zip(dataset.readable, dataset.fingerprints, strict=True)
    ]
    now = [entry for entry, leak in zip(entries, dataset.leaks, strict=True) if not leak]
    if run.has_work:
        begun = [_Entry(*entry) for entry in run.read("split") or ()]
        if begun and begun != now and (kept := _carried_on(dataset, entries, begun)):
            gone = len(begun) - len(kept.readable)
            return _with_notice(
                run,
                kept,
                "The run keeps its split and takes in no new scans. "
                f"Of its own, {gone:,} have gone or changed.",
            )
        if begun != now and (begun or not _looks_unchanged(run, dataset)):
            if run.read("saved"):
                raise CovidvizError(
                    "The model is saved, but its dataset has changed since, so it can't be tested "
                    "fairly. Train it again under another name."
                )
            run.state_file.unlink()
            dataset = _with_notice(run, dataset, "Training starts over.")
    run.write("split", now)
    return dataset


def _carried_on(
    dataset: Dataset, entries: Sequence[_Entry], begun: Sequence[_Entry]
) -> Dataset | None:
    """The scans that are still as they were, unless a split has lost a whole class."""
    numbers = {entry[:2]: number for number, entry in enumerate(entries)}
    left = {numbers[entry[:2]]: entry for entry in begun if entry[:2] in numbers}
    if {entry[1:] for entry in left.values()} != {entry[1:] for entry in begun}:
        return None
    kept = dataset.subset({i: replace(dataset.readable[i], split=x.split) for i, x in left.items()})
    return replace(kept, leaks=np.zeros(len(left), bool))


def _with_notice(run: Run, dataset: Dataset, outcome: str) -> Dataset:
    """A terminal prints the dataset's notes, and a page reads the run's folder."""
    notice = f"The dataset has changed since this run began. {outcome}"
    run.add_notice(notice)
    return replace(dataset, notes=[*dataset.notes, notice])


def _looks_unchanged(run: Run, dataset: Dataset) -> bool:
    """For a run of version 1, which noted no split, and knew only plain layouts and given ids."""
    if dataset.notes or any(s.patient.startswith("dicom-") for s in dataset.readable):
        return False
    given = run.job.datasets
    paths = {x for s in dataset.readable for x in (s.path, s.path.parent) if dataset.shown(x) == x}
    paths |= {*given, *(table for folder in given for table in folder.glob("*.csv"))}
    began = (run.folder / "job.json").stat().st_mtime
    return all(path.stat().st_mtime <= began for path in paths)
