"""`covidviz examples`."""

import argparse
from pathlib import Path
from typing import Any

from covidviz.cli.terminal import remark, say
from covidviz.errors import CovidvizError


def add_to(commands: Any) -> None:
    """Add the command and its options."""
    parser = commands.add_parser("examples", help="save the real example scans, for use offline")
    parser.add_argument(
        "folder",
        type=Path,
        nargs="?",
        metavar="FOLDER",
        help="where to save them (default: where the app looks for them)",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Save the examples. The status is 1 if any is missing."""
    import pooch

    from covidviz.scans.examples import examples

    pooch.get_logger().setLevel("WARNING")
    listed, saved = examples(), 0
    usual = listed[0].path.parent
    folder = options.folder or usual
    folder.mkdir(parents=True, exist_ok=True)
    for example in listed:
        try:
            example.save(folder)
        except CovidvizError as error:
            remark(f"{example.file}: {error}")
        else:
            saved += 1
            say(f"{example.file}: {example.credit} (licence: {example.licence})")
    say(f"{saved} of {len(listed)} examples are in {folder}.")
    if saved and folder.resolve() != usual.resolve():
        say("Set COVIDVIZ_EXAMPLES to that folder for the app to use it.")
    return int(saved < len(listed))
