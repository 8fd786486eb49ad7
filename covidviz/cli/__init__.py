"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import argparse
from collections.abc import Sequence
from functools import cache

from covidviz import __version__
from covidviz.cli import (
    check_device,
    dataset,
    evaluate,
    examples,
    experiment,
    graph,
    predict,
    serve,
    train,
)
from covidviz.cli.terminal import ProgressBars, remark, write_any_text
from covidviz.errors import explain, is_expected
from covidviz.progress import listening


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Expected errors print one line."""
    write_any_text()
    parser = argparse.ArgumentParser(
        prog="covidviz",
        description="Chest X-ray and CT models for research and teaching; not a medical device. "
        "With no command, it starts the app.",
    )
    parser.add_argument("--version", action="version", version=f"covidviz {__version__}")
    serve.add_to(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in (predict, graph, dataset, train, check_device, evaluate, experiment, examples):
        command.add_to(commands)
    options = parser.parse_args(arguments)
    try:
        with listening(ProgressBars(), cache(remark)):  # each notice once
            return int(options.run(options))
    except Exception as error:
        if not is_expected(error):
            raise
        remark(f"covidviz: {explain(error)}")
        return 1
    except KeyboardInterrupt:
        return 130
