"""Progress where a notebook shows it."""

import sys
from contextlib import AbstractContextManager

from covidviz.cli.terminal import ProgressBars, remark
from covidviz.progress import listening


def progress_bars() -> ProgressBars:
    """A notebook is no terminal, yet draws a bar as one does."""
    return ProgressBars(always="ipykernel" in sys.modules)


def showing_progress() -> AbstractContextManager[None]:
    """A context in which long jobs draw bars and print their notices."""
    return listening(progress_bars(), remark)
