"""`covidviz train`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covidviz.cli.dataset import DATASET_HELP, add_column_options, describe_audit, given_columns
from covidviz.cli.terminal import ProgressBars, remark, renaming, say

if TYPE_CHECKING:
    from covidviz.training.loop import Epoch


def add_to(commands: Any) -> None:
    """Add the command and its options."""
    parser = commands.add_parser(
        "train",
        help="train a model on labelled scans",
        description="Train a model. The same command resumes a run that was interrupted.",
    )
    add = parser.add_argument
    add("datasets", nargs="*", type=Path, metavar="DATASET", help=DATASET_HELP)
    add(
        "--recipe",
        default="quick",
        help="quick (default), thorough, paper, a shipped one or a file",
    )
    add("--name", help="what --model calls the result in other commands")
    add("--device", default="auto", choices=["auto", "cuda", "mps", "cpu"])
    add("--output", type=Path, metavar="FOLDER", help="save it there, and leave `test` unmeasured")

    add = parser.add_argument_group("changes to the recipe").add_argument
    changes = [
        add("--model", help="the family to train (default: siamese-vgg16)"),
        add("--modality", choices=["cxr", "ct"], help="default: detected"),
        add("--leave-out", action="append", metavar="NAME", help="a class, source or SOURCE/CLASS"),
        add("--merge", action="append", type=renaming, metavar="OLD=NEW", help="rename a class"),
        add("--epochs", type=int),
        add("--draws", type=int, help="scans drawn per epoch"),
        add("--batch-size", type=int),
        add("--learning-rate", type=float),
        add("--lambda", type=float, dest="class_weight", help="the weight of each class loss"),
        add("--augmentation", choices=["none", "paper", "full"]),
        add("--start", choices=["shipped", "imagenet", "none"], help="the starting weights"),
        add("--view", choices=["lungs", "whole"]),
        add("--edge-threshold", type=int),
        add("--seed", type=int),
    ]
    add_column_options(parser)
    parser.set_defaults(run=run, changes=[change.dest for change in changes])


def run(options: argparse.Namespace) -> int:
    """Wait for a turn, train or resume, and say where the model was saved."""
    from covidviz.datasets.dataset import Dataset
    from covidviz.jobs.claims import claimed
    from covidviz.jobs.requests import TrainingRequest
    from covidviz.jobs.runs import all_runs, run_for
    from covidviz.jobs.work import carry_out
    from covidviz.models.cards import Measured
    from covidviz.models.checkpoints import Checkpoint
    from covidviz.models.families import CLASSIFIERS
    from covidviz.models.pretrained import NoWeightsError
    from covidviz.training.devices import choose_device, describe_device

    changes = {key: getattr(options, key) for key in options.changes}
    changes["merge"] = dict(options.merge) if options.merge else None
    job = TrainingRequest(
        tuple(options.datasets),
        options.recipe,
        changes,
        options.name,
        options.device,
        options.output,
        given_columns(options),
    ).job()
    assert job.recipe
    device = describe_device(choose_device(job.device, job.recipe.model))

    model = job.recipe.model

    def show_dataset(dataset: Dataset) -> None:
        say(describe_audit(dataset, with_obstacle=False))  # where it matters, it ends the run
        remark(f"Training {model} on {device}.")

    if any(other.is_active for other in all_runs()):
        remark("Waiting for the runs ahead in the queue.")
    training = run_for(job)
    with claimed(training, ProgressBars()):
        try:
            carry_out(training, lambda history: remark(describe_epoch(history)), show_dataset)
        except NoWeightsError:  # the run's own message is for the page too, so it names no flag
            remark("Without a connection, add --start shipped or --start none.")
            raise
    if (saved := training.read("saved")) is None:
        remark(training.status.message)
        return 1
    say(f"Saved '{Checkpoint(Path(saved)).card.name}' to {saved}.")
    if results := training.read("results"):
        measured = Measured.model_validate(results["measured"])
        say(
            f"On {measured.scans} test scans: accuracy {measured.figures['accuracy']:.3f}, "
            f"balanced {measured.figures['balanced_accuracy']:.3f}."
        )
    elif model in CLASSIFIERS and job.output is None:
        say("The dataset has no test scans for it. Measure it on others with `covidviz evaluate`.")
    return 0


def describe_epoch(history: "list[Epoch]") -> str:
    """The last epoch's figures, on one line."""
    parts = (
        f"{split}: " + ", ".join(f"{figure} {value:.3f}" for figure, value in figures.items())
        for split, figures in history[-1].items()
    )
    return f"Epoch {len(history)}. {'; '.join(parts)}"
