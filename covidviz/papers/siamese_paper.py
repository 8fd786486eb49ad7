"""The experiments of the Siamese paper, on its 60/40 split."""

from collections.abc import Sequence
from typing import Any

from covidviz.datasets.samples import Sample
from covidviz.errors import CovidvizError
from covidviz.metrics.classification import full_report
from covidviz.models.families import FAMILIES, build_network
from covidviz.models.network import Network
from covidviz.models.pretrained import NoWeightsError
from covidviz.models.siamese import Siamese
from covidviz.models.spec import Spec
from covidviz.papers.results import Findings, Row, Setup, bars, paper_columns
from covidviz.papers.trials import run_trial
from covidviz.progress import track
from covidviz.training.recipe import Recipe

_MODELS = ("siamese-vgg16", "siamese-alexnet")
_PLAIN: dict[str, Any] = {"augmentation": "none", "balance": False}
_ABLATIONS: dict[str, tuple[dict[str, Any], bool]] = {  # changes to the recipe, and verification
    "random start": (_PLAIN | {"start": "none"}, False),
    "pretrained": (_PLAIN, False),
    "pretrained, augmented": ({}, False),
    "pretrained, verification loss": (_PLAIN, True),
}


def _without_verification(spec: Spec) -> Network:
    network = build_network(spec)
    assert isinstance(network, Siamese)
    network.verification_weight = 0
    return network


def _row(
    name: str, setup: Setup, recipe: Recipe, classes: Sequence[str], *, verification: bool = True
) -> Row:
    def of_classes(samples: Sequence[Sample]) -> list[Sample]:
        return [sample for sample in samples if sample.label in classes]

    training, test = map(of_classes, setup.split(3, 5))
    build = build_network if verification else _without_verification
    try:
        trial = run_trial(recipe, training, test, device=setup.device, build=build)
    except NoWeightsError:
        return {"model": name, "note": "not run: its ImageNet weights could not be fetched"}
    report = full_report(trial.truth, trial.probabilities, trial.network.spec.labels)
    overall = paper_columns(report, "specificity", "precision", "recall", "f1")
    return {"model": name, **overall, **{f"{x} right": report[f"recall_{x}"] for x in classes}}


def tasks(setup: Setup) -> list[list[str]]:
    """The classes of each run: all of them, and COVID-19 against normal."""
    setup.folds()  # enough patients for the split
    if not {"covid", "normal"} <= {*setup.classes}:
        raise CovidvizError(
            "This experiment needs one class of COVID-19 and one of normal scans, and found "
            f"{', '.join(setup.classes)}. Merge classes into 'covid' and 'normal'."
        )
    return [setup.classes, ["covid", "normal"]][: len(setup.classes) - 1]


def siamese_results(setup: Setup) -> Findings:
    """Both backbones with the paper's full recipe, on each of the `tasks`."""
    rows = [
        _row(f"{FAMILIES[model].title}, {len(task)} classes", setup, setup.recipe(model), task)
        for model, task in track([(m, t) for m in _MODELS for t in tasks(setup)], "Models")
    ]
    return Findings(rows=rows, plots=[bars(rows, "model", "accuracy")])


def siamese_ablation(setup: Setup) -> Findings:
    """Both backbones, with and without pretraining, augmentation and verification."""
    rows = []
    for model, variant in track([(m, v) for m in _MODELS for v in _ABLATIONS], "Models"):
        changes, verification = _ABLATIONS[variant]
        name, recipe = f"{FAMILIES[model].title}, {variant}", setup.recipe(model, **changes)
        rows.append(_row(name, setup, recipe, setup.classes, verification=verification))
    return Findings(rows=rows, plots=[bars(rows, "model", "accuracy")])
