"""What the first release wrote from the phantom, in `version-1/`, still opens. Never rewrite it."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

from covidviz.datasets.dataset import open_dataset
from covidviz.datasets.store import stored_datasets
from covidviz.evaluation.evaluate import observe
from covidviz.evaluation.measures import ClassifierMeasure
from covidviz.jobs.claims import claimed
from covidviz.jobs.runs import all_runs
from covidviz.jobs.work import carry_out
from covidviz.models.cards import Measured
from covidviz.models.checkpoints import find_checkpoint
from covidviz.papers.results import Result


@pytest.fixture
def runs(home):
    shutil.copytree(Path(__file__).parent / "version-1", home)
    for path in home.glob("runs/*/*.json"):
        path.write_text(path.read_text().replace("{home}", home.as_posix()))
    return {run.job.name: run for run in all_runs()}


def holds(opened, stored):
    """Whether every stored value is there, beside any newer fields."""
    if isinstance(stored, dict):
        return all(key in opened and holds(opened[key], value) for key, value in stored.items())
    return opened == stored


def opens_whole(settings, path):
    return holds(settings.model_dump(mode="json"), json.loads(path.read_bytes()))


def test_every_run_opens_whole(runs):
    states = {name: run.status.state for name, run in runs.items()}
    assert states == {
        "finished": "finished",
        "interrupted": "interrupted",
        "label-leak": "finished",
    }
    assert all(opens_whole(run.job, run.folder / "job.json") for run in runs.values())
    assert len(runs["finished"].read("history")) == 2
    assert Measured.model_validate(runs["finished"].read("results")["measured"]).scans == 4


def test_the_experiments_result_opens_whole(runs):
    run = runs["label-leak"]
    assert opens_whole(Result.model_validate(run.read("results")), run.folder / "results.json")


def test_the_dataset_opens_with_the_split_it_had(runs):
    (folder,) = stored_datasets()
    samples = open_dataset([folder]).samples
    assert Counter(sample.label for sample in samples) == {"covid": 10, "normal": 10}
    tested = [str(sample.path) for sample in samples if sample.split == "test"]
    assert tested == runs["finished"].read("results")["paths"]


def test_the_checkpoint_opens_whole_and_answers_as_it_did(runs):
    checkpoint, results = find_checkpoint("finished", "cxr"), runs["finished"].read("results")
    assert opens_whole(checkpoint.card, checkpoint.folder / "card.json")
    tested = [s for s in open_dataset(stored_datasets()).samples if s.split == "test"]
    (outcomes,) = observe([ClassifierMeasure(checkpoint)], tested, "cxr")
    assert outcomes.notes.tolist() == [pytest.approx(x, abs=1e-3) for x in results["probabilities"]]


def test_the_interrupted_run_resumes(runs):
    run, epochs = runs["interrupted"], []
    before = run.read("history")
    with claimed(run):
        carry_out(run, lambda history: epochs.append(len(history)))
    assert epochs == [3] and run.read("history")[:2] == before
    assert run.status.state == "finished" and run.read("results")["measured"]["scans"] == 4
    assert find_checkpoint("interrupted", "cxr").card.spec.labels == ("covid", "normal")


def test_it_starts_over_if_its_dataset_has_changed_since(runs):
    run, epochs = runs["interrupted"], []
    manifest = stored_datasets()[0] / "manifest.csv"
    manifest.write_text("\n".join(manifest.read_text().splitlines()[:-2]))
    os.utime(run.folder / "job.json", (0, 0))
    with claimed(run):
        carry_out(run, lambda history: epochs.append(len(history)))
    assert epochs == [1, 2, 3]
