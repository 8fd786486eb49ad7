"""`covidviz` with no command starts the app."""

import argparse

from covidviz import settings


def add_to(parser: argparse.ArgumentParser) -> None:
    """Add the app's options, and make it what runs without a command."""
    parser.add_argument(
        "--port", type=int, help="the app's port (default: the first free from 8501)"
    )
    parser.add_argument("--no-browser", action="store_true", help="don't open the app in a browser")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Serve the app until it is interrupted."""
    from streamlit.web.cli import main

    # The address and the rest come from the .streamlit folder beside the script.
    arguments = ["run", str(settings.app_folder() / "app.py")]
    arguments += [f"--server.port={options.port}"] if options.port else []
    arguments += ["--server.headless=true"] if options.no_browser else []
    main(arguments, prog_name="streamlit")
    return 0
