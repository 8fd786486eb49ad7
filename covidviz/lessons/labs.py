"""Two short trainings that show how a high accuracy can be false. Neither saves a model."""

import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch

from covidviz.datasets.labels import clear_class
from covidviz.datasets.samples import Sample
from covidviz.datasets.splits import patient_folds, subsample
from covidviz.diagnosis.inspection import Inspection, detect_modality, inspect_sample
from covidviz.errors import CovidvizError
from covidviz.lessons.occlusion import occlusion_map
from covidviz.models.network import Classifier, as_batch
from covidviz.papers.label_leak import LeakyGraphCovidNet
from covidviz.papers.trials import run_trial
from covidviz.progress import track
from covidviz.scans.pictures import as_png
from covidviz.scans.scan import Floats, Grey, Modality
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
    """Test accuracy with and without the leak, and the leaky model on one scan."""

    with_labels: float
    without_labels: float
    scan: Grey
    true_label: str
    answers: dict[str, dict[str, float]]  # by the label that the leaky model was told


def leak_lab(samples: Sequence[Sample]) -> LeakLab:
    """Train GraphCovidNet twice: with each node given its label, and without."""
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
class Gaze:
    """What one view's model makes of a scan of the other class, to which the stamp has moved."""

    heat: Floats
    called: str


@dataclass(frozen=True)
class ShortcutLab:
    """How a stamp on one class sways a model of each view."""

    classes: tuple[str, str]  # the stamp is on the first in training
    accuracy: dict[str, tuple[float, float]]  # by view: with the stamp in place, and moved
    scan: Grey
    gazes: dict[str, Gaze]  # by view


def shortcut_lab(samples: Sequence[Sample], share: float = 1) -> ShortcutLab:
    """In training, `share` of one class's scans are stamped. In the tests, all of one class are."""
    common = [label for label, _ in Counter(s.label for s in samples).most_common(2)]
    training, test = _split([sample for sample in samples if sample.label in common])
    # The stamp says ICU, so it goes on the ill.
    first, second = sorted(common, key=lambda label: (label == clear_class(common), label))
    modality, accuracy, gazes = detect_modality(samples), {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        stamped = _stamped(training, first, share, Path(scratch, "training"))
        same = _stamped(test, first, 1, Path(scratch, "same"))
        moved = _stamped(test, second, 1, Path(scratch, "moved"))
        shown = next(number for number, sample in enumerate(moved) if sample.label == second)
        seen = inspect_sample(moved[shown], modality)
        usual = [inspect_sample(x, modality) for x in stamped if x.label == second]
        for view in track(["whole", "lungs"], "Views"):
            trial = run_trial(_shortcut_recipe(view, modality), stamped, same + moved)
            before, after = np.split(trial.called == trial.truth, 2)
            accuracy[view] = float(before.mean()), float(after.mean())
            heat = _evidence_for(first, trial.network, seen, usual)
            gazes[view] = Gaze(heat, str(trial.called[len(same) + shown]))
    return ShortcutLab((first, second), accuracy, seen.square, gazes)


def _evidence_for(
    label: str, network: Classifier, seen: Inspection, others: Sequence[Inspection]
) -> Floats:
    """On the square. Each place is covered in turn with the mean of the other class's scans."""
    view = seen.view(network.spec.input)
    cover = np.mean([x.view(network.spec.input).image for x in others], 0).astype(np.uint8)
    heat = view.put_back(occlusion_map(network, view.image, cover, label))
    return np.asarray(cv2.GaussianBlur(heat, (0, 0), 4))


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


def _stamped(samples: Sequence[Sample], label: str, share: float, folder: Path) -> list[Sample]:
    """Copies in which `share` of one class's scans carry a hospital's stamp in the corners."""
    folder.mkdir()
    members = [sample for sample in samples if sample.label == label]
    chosen = {*random.Random(0).sample(members, round(share * len(members)))}
    copies = []
    for number, sample in enumerate(samples):
        square = sample.square().copy()
        for left, text in ((3, "ICU"), (165, "AP")) if sample in chosen else ():
            cv2.rectangle(square, (left, 3), (left + 56, 32), (255,), cv2.FILLED)
            cv2.putText(square, text, (left + 6, 27), cv2.FONT_HERSHEY_SIMPLEX, 0.85, (0,), 2)
        copies.append(replace(sample, path=folder / f"{number}.png"))
        copies[-1].path.write_bytes(as_png(square))
    return copies
