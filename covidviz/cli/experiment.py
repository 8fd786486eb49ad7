"""`covidviz experiment`."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from covidviz.cli.dataset import add_column_options, given_columns
from covidviz.cli.terminal import ProgressBars, remark, renaming, say
from covidviz.errors import CovidvizError

_NAMES = (
    "label-leak, cross-validation, cross-dataset, training-share, cnn-baselines, "
    "siamese-results or siamese-ablation"
)


def add_to(commands: Any) -> None:
    """Add the command and its options."""
    parser = commands.add_parser("experiment", help="repeat one of the papers' experiments")
    add = parser.add_argument
    add("name", metavar="NAME", help=_NAMES)
    add("datasets", nargs="+", type=Path, metavar="DATASET")
    add("--leave-out", action="append", default=[], metavar="NAME", help="a class or a source")
    add("--merge", action="append", default=[], type=renaming, metavar="OLD=NEW")
    add("--split", action="append", choices=["train", "val", "test"], help="default: all three")
    add("--scans", type=int, help="use no more than this many, with the classes evened out")
    add("--epochs", type=int, help="default: the paper's")
    add("--size", type=int, default=224, help="the images' side in pixels (default: 224)")
    add("--device", default="auto", choices=["auto", "cuda", "mps", "cpu"])
    add("--json", action="store_true", help="print the result as JSON")
    add_column_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Wait for a turn, run the experiment, and print its rows."""
    import pandas as pd

    from covidviz.jobs.claims import claimed
    from covidviz.jobs.requests import experiment_job
    from covidviz.jobs.runs import Run
    from covidviz.jobs.work import carry_out
    from covidviz.papers.experiments import EXPERIMENTS, check_experiment
    from covidviz.papers.options import Experiment

    given = {k: x for k in Experiment.model_fields if (x := getattr(options, k)) is not None}
    experiment = Experiment.checked(given | {"merge": dict(options.merge)})
    job = experiment_job(experiment, options.datasets, options.device, given_columns(options))
    check_experiment(experiment, job.datasets, job.columns)
    running = Run.create(job)
    # torch announces its downloads on standard output, which would spoil the JSON.
    with claimed(running, ProgressBars()), redirect_stdout(sys.stderr):
        carry_out(running)
    if (result := running.read("results")) is None:
        raise CovidvizError(running.status.message)
    if options.json:
        say(json.dumps(result | result["summary"]))
    else:
        remark(f"Claim: {EXPERIMENTS[options.name].claim}\nSetting: {result['setting']}")
        say(pd.DataFrame(result["rows"]).round(3).to_string(index=False, na_rep=""))
    return 0
