"""`covidviz.train`."""

from pathlib import Path
from typing import Any

from covidviz.cli.terminal import remark
from covidviz.cli.train import describe_epoch
from covidviz.datasets.columns import NO_ANSWERS, Columns
from covidviz.errors import CovidvizError
from covidviz.jobs.claims import claimed
from covidviz.jobs.requests import TrainingRequest
from covidviz.jobs.runs import run_for
from covidviz.jobs.work import carry_out
from covidviz.models.checkpoints import Checkpoint
from covidviz.notebook.arguments import AnyPath, Paths, as_list, as_paths
from covidviz.notebook.bars import progress_bars, showing_progress


def train(
    datasets: Paths,
    *,
    model: str | None = None,
    name: str | None = None,
    recipe: AnyPath = "quick",
    device: str = "auto",
    columns: Columns = NO_ANSWERS,
    **changes: Any,
) -> Checkpoint:
    """Train and save a model, as `covidviz train` does. Its `card` holds its test figures.

    `changes` are that command's changes to the recipe, such as `epochs=3`. The same call resumes
    a run that was interrupted.
    """
    if "leave_out" in changes:
        changes["leave_out"] = as_list(changes["leave_out"])
    paths, changes = tuple(as_paths(datasets)), {"model": model, **changes}
    run = run_for(TrainingRequest(paths, str(recipe), changes, name, device, None, columns).job())
    with showing_progress(), claimed(run, progress_bars()):
        carry_out(run, lambda history: remark(describe_epoch(history)))
    if (saved := run.read("saved")) is None:
        raise CovidvizError(run.status.message)
    return Checkpoint(Path(saved))
