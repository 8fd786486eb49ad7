"""The table of experiments, with what each paper claims."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from covidviz.datasets.columns import NO_ANSWERS, Columns
from covidviz.datasets.dataset import open_dataset, select
from covidviz.datasets.labels import meaning_of
from covidviz.datasets.samples import Sample
from covidviz.datasets.splits import subsample
from covidviz.errors import CovidvizError
from covidviz.papers import graph_paper, siamese_paper
from covidviz.papers.cnn_baselines import cnn_baselines
from covidviz.papers.options import Experiment
from covidviz.papers.results import Findings, Result, Setup
from covidviz.papers.trials import CPU
from covidviz.training.devices import choose_device, describe_device


class Design(NamedTuple):
    """An experiment: what the paper claims, and how it is run."""

    title: str
    claim: str
    run: Callable[[Setup], Findings]
    model: str | None  # whose recipe gives the epochs
    check: Callable[[Setup], object] = Setup.folds  # raises if it can't run on these scans


EXPERIMENTS = {
    "label-leak": Design(
        "GraphCovidNet with and without node labels",
        "99 to 100% accuracy, with each node given its image's class.",
        graph_paper.label_leak,
        "graphcovidnet",
    ),
    "cross-validation": Design(
        "GraphCovidNet: 5-fold cross-validation (table 1, figures 3 and 4)",
        "At least 99% accuracy on every dataset, 100% on those with two classes, and an AUC of "
        "0.97 at worst. A fold trains in 1 to 18 minutes and tests in 0.6 to 7 seconds.",
        graph_paper.cross_validation,
        "graphcovidnet",
    ),
    "cross-dataset": Design(
        "GraphCovidNet: train on one dataset, test on another (table 2)",
        "Above 98% accuracy when training and test data come from different sources.",
        graph_paper.cross_dataset,
        "graphcovidnet",
        graph_paper.dataset_pairs,
    ),
    "training-share": Design(
        "GraphCovidNet: training share from 10% to 90% (figure 5)",
        "At least 95% accuracy at every share.",
        graph_paper.training_share,
        "graphcovidnet",
        lambda setup: setup.split(1, 10),
    ),
    "cnn-baselines": Design(
        "Six CNNs on raw images and edge maps (GraphCovidNet, table 3)",
        "GraphCovidNet does better than all six.",
        cnn_baselines,
        None,
    ),
    "siamese-results": Design(
        "Siamese: two and three classes, and each class (tables 3 and 5)",
        "Three classes: 98.79% (VGG16) and 96.64% (AlexNet). Two: 99.93% and 99.69%. VGG16 is "
        "right on 99.94% of COVID-19, 98.83% of normal and 98.83% of pneumonia films.",
        siamese_paper.siamese_results,
        "siamese-vgg16",
        siamese_paper.tasks,
    ),
    "siamese-ablation": Design(
        "Siamese: pretraining, augmentation and verification loss (table 4)",
        "VGG16: 71.34% from a random start, 91.45% pretrained, 93.94% also augmented, and 95.43% "
        "pretrained with the verification loss. AlexNet: 69.26%, 89.79%, 91.84% and 93.63%.",
        siamese_paper.siamese_ablation,
        "siamese-vgg16",
    ),
}


def check_experiment(
    options: Experiment, datasets: Sequence[Path], columns: Columns = NO_ANSWERS
) -> None:
    """Raise now what would otherwise fail the run when its turn has come."""
    _set_up(options, _parts(options, datasets, columns)[0], CPU)


def run_experiment(
    options: Experiment,
    datasets: Sequence[Path],
    device_name: str,
    command: str,
    columns: Columns = NO_ANSWERS,
) -> Result:
    """Choose the scans, run the experiment, and record its setting."""
    design = EXPERIMENTS[options.name]
    device = choose_device(device_name, design.model or "")
    parts, available = _parts(options, datasets, columns)
    setup = _set_up(options, parts, device)
    findings = design.run(setup)
    if len(findings.not_run) == len(findings.rows):
        raise CovidvizError(
            "Nothing was run, as the networks' ImageNet weights could not be fetched. Connect to "
            "the internet, and run it again."
        )

    classes = setup.classes
    setting = [f"{len(setup.samples):,} of {available:,} scans", f"classes {', '.join(classes)}"]
    if design.model:
        setting += [f"{options.size} px", f"{setup.recipe(design.model).epochs} epochs"]
    return Result(
        **findings.model_dump(),
        experiment=options.name,
        dataset=f"{' and '.join(parts)}, {len(classes)} classes",
        setting="; ".join([*setting, describe_device(device)]),
        command=command,
    )


def _set_up(options: Experiment, parts: dict[str, list[Sample]], device: torch.device) -> Setup:
    setup = Setup(parts, options, device)
    if len(setup.classes) < 2:
        raise CovidvizError("An experiment needs two classes or more.")
    EXPERIMENTS[options.name].check(setup)
    return setup


def _in_the_papers_words(samples: Sequence[Sample]) -> list[Sample]:
    """A name such as "COVID-19" becomes "covid", unless two classes of a source would merge."""
    classes = {(sample.source, sample.label) for sample in samples}
    meant = {name: meaning_of(name) or "" for _, name in classes}
    counts = Counter((source, meant[name]) for source, name in classes)
    rivals = {name for source, name in classes if counts[source, meant[name]] > 1}
    words = {x: meant[x] for x in {*meant} - rivals if meant[x] in ("covid", "non-covid", "normal")}
    return [replace(sample, label=words.get(sample.label, sample.label)) for sample in samples]


def _parts(
    options: Experiment, paths: Sequence[Path], columns: Columns
) -> tuple[dict[str, list[Sample]], int]:
    """The scans to use, and how many there were to choose from."""
    dataset = open_dataset(paths, columns=columns)
    repeats = {dataset.readable[number].path for number in dataset.copies[:, 1]}
    selected = select(dataset.readable, leave_out=options.leave_out, merge=options.merge)
    kept = [s for s in selected if s.path not in repeats and s.split in options.split]
    samples = _in_the_papers_words(kept)

    def part_of(sample: Sample) -> str:
        folders = (path if path.is_dir() else path.parent for path in paths if len(paths) > 1)
        return next((x.name for x in folders if sample.path.is_relative_to(x)), sample.source)

    compares_parts = options.name == "cross-dataset"
    chosen = samples if compares_parts else subsample(samples, options.scans)
    names = sorted(set(map(part_of, chosen)))
    return {
        x: subsample([s for s in chosen if part_of(s) == x], options.scans) for x in names
    }, len(samples)
