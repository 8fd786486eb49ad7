"""One labelled scan on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from covidviz.errors import CovidvizError
from covidviz.scans.framing import SQUARE_SIZE, content_box, resize, to_square
from covidviz.scans.loader import load_scan
from covidviz.scans.scan import Grey, Mask, Scan

Split = Literal["train", "val", "test", "external"]
SPLITS: tuple[Split, ...] = get_args(Split)


@dataclass(frozen=True)
class Sample:
    """A scan's file, its label, and what else its dataset says of it."""

    path: Path
    label: str
    source: str
    patient: str  # the path, where none is given
    split: Split | None = None
    lung_mask: Path | None = None
    lesion_mask: Path | None = None
    opacity_share: float | None = None  # of the lung, 0 to 1
    lungs_only: bool = False  # already masked and cropped, so the lung finder must not be used

    @property
    def has_patient_id(self) -> bool:
        """Whether a table, a folder or a header says whose it is."""
        return self.patient != str(self.path)

    def scan(self) -> Scan:
        """Read from its file, each time anew."""
        return self._read(self.path)

    def square(self) -> Grey:
        """The scan without its margins, at 224 x 224."""
        return to_square(self.scan().pixels)

    def mask(self, path: Path | None) -> Mask:
        """One of the sample's masks, framed as its square is. No file means an empty mask."""
        if path is None:
            return np.zeros((SQUARE_SIZE, SQUARE_SIZE), bool)
        pixels, drawn = self.scan().pixels, self._read(path).pixels
        marked = (drawn > drawn.max() / 2).astype(np.uint8) * np.uint8(255)
        height, width = pixels.shape
        return to_square(resize(marked, width, height), content_box(pixels)) > 127

    @staticmethod
    def _read(path: Path) -> Scan:
        try:
            return load_scan(path)
        except CovidvizError as error:
            raise CovidvizError(f"{path}: {error}") from error


@dataclass(frozen=True)
class Listing:
    """A dataset's samples, before any file is decoded."""

    samples: list[Sample]
    notes: list[str]  # how the layout was understood, and what was passed over


def note_on(paths: Sequence[Path], what: str) -> list[str]:
    """A note that counts files and names the first few, or none if there are none."""
    names = ", ".join(f"{path.parent.name}/{path.name}" for path in paths[:2])
    return [f"{what}: {len(paths):,} ({names}{', ...' * (len(paths) > 2)})."] if paths else []
