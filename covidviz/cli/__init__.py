"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import argparse
from collections.abc import Sequence

from covidviz import __version__
from covidviz.cli import dataset, evaluate, experiment, graph, predict, serve, train
from covidviz.cli.terminal import ProgressBars, remark
from covidviz.errors import CovidvizError, explain
from covidviz.progress import listening


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="covidviz",
        description="Chest X-ray and CT models for research and teaching; not a medical device. "
        "With no command, it starts the app.",
    )
    parser.add_argument("--version", action="version", version=f"covidviz {__version__}")
    serve.add_to(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in (predict, graph, dataset, train, evaluate, experiment):
        command.add_to(commands)
    options = parser.parse_args(arguments)
    try:
        with listening(ProgressBars()):
            return int(options.run(options))
    except (CovidvizError, OSError, MemoryError) as error:
        remark(f"covidviz: {explain(error)}")
        return 1
    except KeyboardInterrupt:
        return 130
