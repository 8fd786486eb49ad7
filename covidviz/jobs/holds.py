"""What unfinished runs still need: their names, their datasets and their models."""

import re
from pathlib import Path

from covidviz.errors import CovidvizError
from covidviz.jobs.runs import Run, all_runs
from covidviz.models.checkpoints import Checkpoint, is_free
from covidviz.models.library import numbered
from covidviz.scans.scan import MODALITY_NAMES


def names_of_runs() -> set[str]:
    """In lower case, those under which a run may yet save a model."""
    runs = (run for run in all_runs() if run.job.recipe)
    return {run.job.name.casefold() for run in runs if run.is_active or run.can_resume}


def unused_name(wish: str) -> str:
    """`wish` made fit for a model's name, with a number if a model or a run has it."""
    taken = names_of_runs()
    return numbered(
        re.sub(r"[^\w.-]+", "-", wish)[-70:].strip(".-"),
        lambda x: x.casefold() not in taken and all(is_free(x, kind) for kind in MODALITY_NAMES),
    )


def check_name_is_not_held(name: str) -> None:
    """Refuse a name under which an unfinished run will save its model."""
    for run in _unfinished():
        if run.job.recipe and run.job.name.casefold() == name.casefold():
            raise CovidvizError(
                f"The unfinished run '{run.job.name}' will save its model under that name. "
                "Choose another."
            )


def check_dataset_is_not_held(folder: Path) -> None:
    """Refuse to let go of a dataset that an unfinished run needs."""
    for run in _unfinished():
        if any(path.is_relative_to(folder.resolve()) for path in run.job.datasets):
            raise CovidvizError(
                f"The unfinished run '{run.job.name}' needs this dataset. Let it finish, or stop "
                "or delete it first."
            )


def check_model_is_not_held(checkpoint: Checkpoint) -> None:
    """Refuse to let go of a model that a run is learning from or testing."""
    for run in all_runs():
        recipe = run.job.recipe
        is_teacher = recipe is not None and recipe.teacher == checkpoint.name
        if run.is_active and (is_teacher or run.read("saved") == str(checkpoint.folder)):
            raise CovidvizError(f"The run '{run.job.name}' is still using this model.")


def _unfinished() -> list[Run]:
    """A run that failed or was stopped before its first epoch has nothing to lose."""
    return [
        run
        for run in all_runs()
        if run.status.state in ("queued", "running", "interrupted")
        or (run.can_resume and run.has_work)
    ]
