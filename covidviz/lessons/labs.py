"""Two short trainings that show how a high accuracy can be false. Neither saves a model."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch

from covidviz.datasets.samples import Sample
from covidviz.datasets.splits import patient_folds, subsample
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.errors import CovidvizError
from covidviz.models.network import as_batch
from covidviz.papers.label_leak import LeakyGraphCovidNet
from covidviz.papers.trials import run_trial
from covidviz.progress import track
from covidviz.scans.pictures import as_png
from covidviz.scans.scan import Grey, Modality
from covidviz.training.recipe import Recipe

_SCANS = 96


def _split(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    test, *training = patient_folds(subsample([s for s in samples if not s.lungs_only], _SCANS), 4)
    if len({sample.label for sample in test}) < 2 or not all(training):
        raise CovidvizError(
            "A lab needs whole scans of two classes, from four patients or more each."
        )
    return [sample for part in training for sample in part], test


@dataclass(frozen=True)
class LeakLab:
    with_labels: float
    without_labels: float
    scan: Grey
    true_label: str
    answers: dict[str, dict[str, float]]  # by the label that the leaky model was told


def leak_lab(samples: Sequence[Sample]) -> LeakLab:
    training, test = _split(samples)
    recipe = Recipe(model="graphcovidnet", epochs=3, draws=160, batch_size=4, learning_rate=3e-3)
    leaky, honest = (
        run_trial(recipe, training, test, build=LeakyGraphCovidNet),
        run_trial(recipe, training, test),
    )
    assert isinstance(leaky.network, LeakyGraphCovidNet)
    labels, square = leaky.network.spec.labels, test[0].square()
    with torch.no_grad():
        told = leaky.network.given_labels(
            as_batch([square] * len(labels)), torch.arange(len(labels))
        ).exp()
    answers = {
        x: dict(zip(labels, row, strict=True)) for x, row in zip(labels, told.tolist(), strict=True)
    }
    return LeakLab(leaky.accuracy, honest.accuracy, square, test[0].label, answers)


@dataclass(frozen=True)
class ShortcutLab:
    classes: tuple[str, str]  # the marker is on the first in training
    pictures: dict[str, Grey]  # one marked scan, as each view shows it
    accuracy: dict[str, tuple[float, float]]  # by view: with the marker in place, and moved


def shortcut_lab(samples: Sequence[Sample], modality: Modality) -> ShortcutLab:
    classes = sorted(label for label, _ in Counter(s.label for s in samples).most_common(2))
    training, test = _split([sample for sample in samples if sample.label in classes])
    first, second = classes
    pictures, accuracy = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        marked = _marked(training, first, Path(scratch, "training"))
        both = _marked(test, first, Path(scratch, "same")) + _marked(
            test, second, Path(scratch, "moved")
        )
        for view in track(["whole", "lungs"], "Views"):
            recipe = _shortcut_recipe(view, modality)
            trial = run_trial(recipe, marked, both)
            same, moved = np.split(trial.called == trial.truth, 2)
            accuracy[view] = float(same.mean()), float(moved.mean())
            example = next(sample for sample in marked if sample.label == first)
            pictures[view] = inspect_sample(example, modality).view(trial.network.spec.input).image
    return ShortcutLab((first, second), pictures, accuracy)


def _shortcut_recipe(view: str, modality: Modality) -> Recipe:
    return Recipe.checked(
        {
            "model": "siamese-alexnet",
            "modality": modality,
            "batch_norm": True,
            "input": {"view": view, "size": 96},
            "augmentation": {"shift": 0.02, "rotation": 4},
            "epochs": 4,
            "draws": 240,
            "batch_size": 16,
        }
    )


def _marked(samples: Sequence[Sample], label: str, folder: Path) -> list[Sample]:
    """Copies in which the scans of one class carry a hospital's stamp in the corners."""
    folder.mkdir()
    copies = []
    for number, sample in enumerate(samples):
        square = sample.square().copy()
        for left, text in ((3, "ICU"), (181, "AP")) if sample.label == label else ():
            cv2.rectangle(square, (left, 3), (left + 40, 24), (255,), cv2.FILLED)
            cv2.putText(square, text, (left + 4, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0,), 2)
        copies.append(replace(sample, path=folder / f"{number}.png"))
        copies[-1].path.write_bytes(as_png(square))
    return copies
