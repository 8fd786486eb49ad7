"""The experiments of the GraphCovidNet paper, without its label leak unless they say so."""

import itertools
from collections import Counter

import numpy as np
from sklearn.metrics import roc_curve

from covidviz.errors import CovidvizError
from covidviz.metrics.classification import full_report
from covidviz.models.families import build_network
from covidviz.papers.label_leak import LeakyGraphCovidNet
from covidviz.papers.results import Findings, Plot, Row, Setup, bars, paper_columns
from covidviz.papers.trials import Build, Trial, run_trial
from covidviz.progress import track


def _folds(setup: Setup, build: Build = build_network) -> list[Trial]:
    recipe = setup.recipe("graphcovidnet")
    return [
        run_trial(recipe, training, test, device=setup.device, build=build)
        for training, test in track(setup.folds(), "Folds")
    ]


def _largest_class(setup: Setup) -> float:
    return max(Counter(sample.label for sample in setup.samples).values()) / len(setup.samples)


def _pooled_accuracy(trials: list[Trial]) -> float:
    return float(np.concatenate([trial.called == trial.truth for trial in trials]).mean())


def cross_validation(setup: Setup) -> Findings:
    """Five folds: the pooled figures, the time of a fold, and the curves."""
    trials = _folds(setup)
    labels = trials[0].network.spec.labels
    truth = np.concatenate([trial.truth for trial in trials])
    probabilities = np.concatenate([trial.probabilities for trial in trials])
    report = full_report(truth, probabilities, labels)
    row: Row = paper_columns(report, "precision", "recall", "f1", "auc")
    row["largest class"] = _largest_class(setup)
    row["training seconds a fold"] = float(np.mean([trial.training_seconds for trial in trials]))
    row["test seconds a fold"] = float(np.mean([trial.test_seconds for trial in trials]))

    epochs = [float(number + 1) for number in range(len(trials[0].history))]
    curves = {
        name: (epochs, np.mean([[x["train"][name] for x in t.history] for t in trials], 0).tolist())
        for name in ("loss", "accuracy")
    }
    grid = np.linspace(0, 1, 41)
    rocs = {
        label: (grid.tolist(), np.interp(grid, *roc_curve(truth == label, scores)[:2]).tolist())
        for label, scores in zip(labels, probabilities.T, strict=True)
    }
    plots = [
        Plot(kind="lines", x="epoch", y="in training", series=curves),
        Plot(kind="lines", x="false positive rate", y="true positive rate", series=rocs),
    ]
    return Findings(rows=[row], plots=plots, summary={"accuracy": report["accuracy"]})


def label_leak(setup: Setup) -> Findings:
    """Accuracy over five folds, with node labels and without."""
    summary = {
        "with_node_labels": _pooled_accuracy(_folds(setup, LeakyGraphCovidNet)),
        "without_node_labels": _pooled_accuracy(_folds(setup)),
    }
    rows: list[Row] = [
        {
            "node features": "edge strength and label, as published",
            "accuracy": summary["with_node_labels"],
        },
        {"node features": "edge strength alone", "accuracy": summary["without_node_labels"]},
        {"node features": "none: guess the largest class", "accuracy": _largest_class(setup)},
    ]
    return Findings(rows=rows, plots=[bars(rows, "node features", "accuracy")], summary=summary)


def dataset_pairs(setup: Setup) -> list[tuple[str, str]]:
    """Each dataset to train on, with one of the same classes to test on."""
    classes = {name: {sample.label for sample in part} for name, part in setup.parts.items()}
    pairs = [
        (first, second)
        for first, second in itertools.permutations(classes, 2)
        if len(classes[first]) > 1 and classes[first] == classes[second]
    ]
    if not pairs:
        raise CovidvizError(
            "This experiment needs two datasets, or sources, with the same classes."
        )
    return pairs


def cross_dataset(setup: Setup) -> Findings:
    """Accuracy on each dataset, after training on each other one."""
    rows: list[Row] = []
    for first, second in track(dataset_pairs(setup), "Pairs"):
        training, test = setup.parts[first], setup.parts[second]
        trial = run_trial(setup.recipe("graphcovidnet"), training, test, device=setup.device)
        name = f"{first}, then {second}"
        rows.append({"trained, then tested on": name, "accuracy": trial.accuracy})
    return Findings(rows=rows, plots=[bars(rows, "trained, then tested on", "accuracy")])


def training_share(setup: Setup) -> Findings:
    """Accuracy when one to nine tenths of the scans are for training."""
    shares, trials = [], []
    for tenths in track(range(1, 10), "Shares"):
        training, test = setup.split(tenths, 10)
        shares.append(len(training) / len(setup.samples))
        trials.append(run_trial(setup.recipe("graphcovidnet"), training, test, device=setup.device))
    series = {
        "training accuracy": (shares, [trial.history[-1]["train"]["accuracy"] for trial in trials]),
        "test accuracy": (shares, [trial.accuracy for trial in trials]),
    }
    rows: list[Row] = [
        {"training share": share, **{name: values[number] for name, (_, values) in series.items()}}
        for number, share in enumerate(shares)
    ]
    return Findings(
        rows=rows, plots=[Plot(kind="lines", x="training share", y="accuracy", series=series)]
    )
