"""Everything needed to rebuild a network and to feed it."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from covidviz.errors import CovidvizError
from covidviz.graphs.pixel_graph import PAPER_THRESHOLD
from covidviz.scans.framing import SQUARE_SIZE
from covidviz.scans.scan import Modality


class Settings(BaseModel):
    """Values from a file. A misspelt key is an error, since it would otherwise be ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        """From a user's values, with a plain message for each that is wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise CovidvizError(f"A setting can't be used. {'; '.join(faults)}.") from None


class InputSettings(Settings):
    """How a scan's square becomes this model's view, or its graph."""

    # "whole" is the square as it is, "stretched" evens out its contrast, "lungs" is the lung view.
    view: Literal["whole", "stretched", "lungs"] = "whole"
    size: int = Field(default=SQUARE_SIZE, ge=64, le=448, multiple_of=32)
    lung_margin: int = Field(default=3, ge=0, le=32)  # pixels of the square added around the lungs
    behind_heart: bool = False  # X-ray: take in the lung that the heart hides
    fixed_levels: bool = False  # CT: air and the chest wall get fixed greys, so density is kept
    edge_threshold: int = Field(default=PAPER_THRESHOLD, ge=1, le=255)
    node_share: float = Field(default=0.25, gt=0, le=1)  # of lung pixels, for graphcovidnet-plus


class Spec(Settings):
    """A network's family, labels, input and optional layers."""

    family: str
    modality: Modality | None  # None for the input check, which sees both
    labels: tuple[str, ...]
    input: InputSettings
    clear_label: str | None = None  # with one, the head asks "this or not", then "which other"
    batch_norm: bool = False  # AlexNet only
    presence: bool = False  # the opacity finder only

    @model_validator(mode="after")
    def _clear_label_is_a_label(self) -> Self:
        if self.clear_label not in (None, *self.labels):
            raise ValueError("clear_label must be one of the labels")
        return self
