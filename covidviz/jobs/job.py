"""What a run is to do."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from covidviz.models.spec import Settings
from covidviz.papers.options import Experiment
from covidviz.training.recipe import Recipe


class Job(Settings):
    """Train `recipe` into the checkpoint `name`, run `experiment`, or check the devices."""

    format_version: Literal[1] = 1
    name: str
    command: str  # for cards, so without this computer's paths
    datasets: tuple[Path, ...]
    columns: dict[str, str] = Field(default_factory=dict)  # answers about the datasets' tables
    device: str = "auto"
    recipe: Recipe | None = None
    output: Path | None = None
    experiment: Experiment | None = None
    checks_devices: bool = False


DEVICE_CHECK = Job(
    name="Device check", command="covidviz check-device", datasets=(), checks_devices=True
)
