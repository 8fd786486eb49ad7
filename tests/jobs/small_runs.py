"""Runs of a few draws, carried out in the test's own process."""

import errno
import shutil

import pytest

from covidviz.jobs.claims import claimed
from covidviz.jobs.requests import TrainingRequest
from covidviz.jobs.runs import Run
from covidviz.jobs.work import carry_out
from covidviz.models.checkpoints import (
    Checkpoint,
    find_checkpoint,
    free_folder,
    trained_checkpoints,
)


def request(dataset, name="mine", epochs=2):
    changes = {"model": "graphcovidnet", "modality": "cxr", "epochs": epochs, "draws": 4}
    return TrainingRequest((dataset,), changes=changes, name=name)


def interrupted(dataset, name="mine", *, after=1, epochs=2):
    def cut(history):
        if len(history) == after:
            raise OSError(errno.EIO, "cut")

    run = Run.create(request(dataset, name, epochs).job())
    with pytest.raises(OSError), claimed(run):
        carry_out(run, cut)
    return run


def resumed(run):
    """The numbers of the epochs that it trained, and its dataset."""
    epochs, datasets = [], []
    with claimed(run):
        carry_out(run, lambda history: epochs.append(len(history)), datasets.append)
    return epochs, datasets[0] if datasets else None


def own_model(name):
    shipped = find_checkpoint("graphcovidnet", "cxr")
    return Checkpoint(shutil.copytree(shipped.folder, free_folder(name, "cxr")))


def names():
    return [checkpoint.name for checkpoint in trained_checkpoints()]
