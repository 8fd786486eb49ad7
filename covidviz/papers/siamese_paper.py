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
from covidviz.papers.results import Findings, Row, Setup, bars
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
    overall = {x: report[x] for x in ("accuracy", "specificity", "precision", "recall", "f1")}
    return {"model": name, **overall, **{f"{x} right": report[f"recall/{x}"] for x in classes}}


def siamese_results(setup: Setup) -> Findings:
    classes = sorted({sample.label for sample in setup.samples})
    if not {"covid", "normal"} <= {*classes}:
        raise CovidvizError("This experiment needs the classes 'covid' and 'normal'.")
    tasks = {len(task): task for task in (classes, ["covid", "normal"])}.values()
    rows = [
        _row(f"{FAMILIES[model].title}, {len(task)} classes", setup, setup.recipe(model), task)
        for model, task in track([(m, t) for m in _MODELS for t in tasks], "Models")
    ]
    return Findings(rows=rows, plots=[bars(rows, "model", "accuracy")])


def siamese_ablation(setup: Setup) -> Findings:
    classes = sorted({sample.label for sample in setup.samples})
    rows = []
    for model, variant in track([(m, v) for m in _MODELS for v in _ABLATIONS], "Models"):
        changes, verification = _ABLATIONS[variant]
        name, recipe = f"{FAMILIES[model].title}, {variant}", setup.recipe(model, **changes)
        rows.append(_row(name, setup, recipe, classes, verification=verification))
    return Findings(rows=rows, plots=[bars(rows, "model", "accuracy")])
