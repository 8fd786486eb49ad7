"""What a user chooses of an experiment."""

from typing import Literal

from pydantic import Field

from covidviz.models.spec import Settings


class Experiment(Settings):
    """One of the papers' experiments, and the size at which to run it."""

    name: str
    leave_out: tuple[str, ...] = ()
    merge: dict[str, str] = Field(default_factory=dict)
    # `external` is never trained on.
    split: tuple[Literal["train", "val", "test"], ...] = ("train", "val", "test")
    scans: int | None = Field(default=None, ge=20)  # the most to use of each dataset
    epochs: int | None = Field(default=None, ge=1)  # by default, the paper's
    size: int = Field(default=224, ge=64, le=448, multiple_of=32)
