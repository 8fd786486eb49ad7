"""A diagnosis that shows itself, and gives what the models saw as arrays."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.result import Diagnosis
from covidviz.errors import CovidvizError
from covidviz.exports.examination import Examination
from covidviz.exports.pictures import annotated, model_heat, outlined
from covidviz.exports.wording import QUESTION, score_text
from covidviz.models.checkpoints import find_checkpoint
from covidviz.scans.pictures import as_png
from covidviz.scans.scan import Entry, Floats, Grey, Mask


@dataclass(frozen=True, eq=False, repr=False)
class Result(Diagnosis):
    """Masks and heat maps have the shape of `pixels`. A study's arrays have its slices first."""

    entry: Entry = field(kw_only=True)

    def __repr__(self) -> str:
        if self.reading is None:
            return f"<{self.name}: no reading. {self.reason}>"
        score = score_text(self.reading.score)
        return f"<{self.name}: {QUESTION.lower()} {self.reading.finding}, score {score}>"

    def _repr_png_(self) -> bytes | None:
        return as_png(np.asarray(self.picture().reduce(2))) if self.reading else None

    def picture(self) -> Image.Image:
        """The scan, or a study's worst slice, with its outlines and its reading."""
        examination = self._examination
        return annotated(outlined(examination, examination.opening_slice), examination, None)

    @cached_property
    def pixels(self) -> Grey:
        """As covidviz shows them: CT in the lung window, from the head down."""
        pairs = zip(self._examination.scans, self._examination.slices, strict=True)
        planes = [scan.load().pixels if one.inspection else None for scan, one in pairs]
        return self._stacked(planes, 0)

    @cached_property
    def lung_mask(self) -> Mask:
        """Where the lung finder sees lung."""
        return self._over_pixels(lambda one, seen: seen.lungs, bool)

    @cached_property
    def opacity_mask(self) -> Mask | None:
        """Ground glass and consolidation. An X-ray has none."""
        if self._examination.whole.modality != "ct":
            return None
        return self._over_pixels(lambda one, seen: one.opacity, bool)

    def heat_map(self, model: str | None = None) -> Floats:
        """Where a model, by default the first that answered, found evidence: 0 to 1."""
        name = model or self._first_model()
        return self._over_pixels(
            lambda one, seen: model_heat(seen, name) if one.reading else None, np.float32
        )

    def embedding(self, model: str | None = None) -> Floats:
        """From a Siamese model, by default the first. A slice that wasn't scored gets NaN."""
        checkpoint = find_checkpoint(model or self._first_model(), self._examination.whole.modality)
        rows = [
            (one.answers.get(checkpoint.name) or ask(checkpoint, one.inspection)).embedding
            if one.reading and one.inspection
            else None
            for one in self._examination.slices
        ]
        if all(row is None for row in rows):
            raise CovidvizError(f"{checkpoint.name} has no embeddings. Name a Siamese model.")
        return self._stacked(rows, np.nan)

    @property
    def _examination(self) -> Examination:
        if self.reading is None:
            raise CovidvizError(f"{self.name} has no reading. {self.reason}")
        return Examination(self.entry, self)

    def _first_model(self) -> str:
        return next(iter(self._examination.whole.answers))

    def _stacked(self, parts: list[Any], blank: float) -> NDArray[Any]:
        nothing = np.full_like(next(part for part in parts if part is not None), blank)
        return np.stack([nothing if x is None else x for x in parts]) if self.slices else parts[0]

    def _over_pixels(
        self, on_square: Callable[[Diagnosis, Inspection], Any], kind: type
    ) -> NDArray[Any]:
        """Undo the framing: each square goes back into its box."""
        whole: NDArray[Any] = np.zeros(self.pixels.shape, kind)
        planes = whole if self.slices else [whole]
        for plane, one in zip(planes, self._examination.slices, strict=True):
            if one.inspection and (square := on_square(one, one.inspection)) is not None:
                inside = plane[one.inspection.box]
                values = cv2.resize(square.astype(np.float32), inside.shape[::-1])
                inside[:] = values > 0.5 if kind is bool else values
        return whole
