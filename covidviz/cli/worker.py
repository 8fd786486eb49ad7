"""The process of a run that a page started: `python -m covidviz.cli.worker RUN_FOLDER`."""

import os
import sys
from pathlib import Path

from covidviz.training.runs import Run

if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)  # diagnoses in the app come first
    run = Run(Path(sys.argv[1]))
    with run.claimed():
        from covidviz.experiments.jobs import carry_out  # torch loads only when its turn has come

        carry_out(run)
