"""The JSON card that says what a checkpoint is, how it was made and how well it does."""

from typing import Any, Literal

from pydantic import Field

from covidviz.models.spec import Settings, Spec

ALL = "all"


def pool_name(left_out: list[str]) -> str:
    """What a card calls all of a split's sources but these."""
    return f"{ALL} without {', '.join(left_out)}"


class Figure(Settings):
    """A value and its 95% interval, which a single patient doesn't have."""

    value: float
    low: float | None = None
    high: float | None = None

    def __format__(self, style: str) -> str:
        interval = "" if self.low is None else f" ({self.low:{style}} to {self.high:{style}})"
        return f"{self.value:{style}}{interval}"


class Measured(Settings):
    """Figures by name, and the number of scans that they rest on."""

    scans: int
    figures: dict[str, Figure]


Figures = dict[str, dict[str, Measured]]  # by split, then by source or pool of sources


class TrainingData(Settings):
    """One source that the weights have learnt from, with its credit."""

    source: str
    scans: dict[str, int]  # by label
    credit: str
    terms: str


class Card(Settings):
    """The content of `card.json`."""

    format_version: Literal[1] = 1
    name: str
    spec: Spec
    starting_weights: str
    data: tuple[TrainingData, ...]
    command: str
    seed: int
    recipe: dict[str, Any]
    trained_on: str  # the device
    covidviz_version: str
    weights_sha256: str | None = None  # release 0.1.0 wrote none
    members: dict[str, str] = Field(default_factory=dict)  # of a reading: each one's `digest`
    validation: dict[str, float] = Field(default_factory=dict)  # of the epoch that was kept
    figures: Figures = Field(default_factory=dict)
    lungs_blacked_out: Figures = Field(default_factory=dict)

    def headline(self, split: str) -> Measured | None:
        """The figures on all of a split, less the sources that the recipe leaves out."""
        groups = self.figures.get(split, {})
        return groups.get(max(groups, key=lambda name: name.startswith(f"{ALL} "), default=ALL))
