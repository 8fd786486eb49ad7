"""Spoiling a scan on purpose, and asking the models again."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np
from font_source_sans_pro import font_files_ttf
from PIL import Image, ImageDraw, ImageFont

from covidviz.diagnosis.answers import Answer, ask
from covidviz.diagnosis.inspection import Inspection, inspect
from covidviz.diagnosis.reading import Reading, combiner, evidence, read
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import shipped_classifiers
from covidviz.scans.scan import Grey, Scan

Tool = Literal["text", "arrow", "paint"]
Point = tuple[int, int]
BRUSH_PIXELS, TEXT_PIXELS = 22, 15


@dataclass(frozen=True)
class Mark:
    """One stroke of a tool."""

    tool: Tool
    points: tuple[Point, ...]  # the pointer's path on the square
    text: str = ""


@dataclass
class Damage:
    """All that the learner has done to a picture."""

    marks: list[Mark] = field(default_factory=list)
    noise: int = 0  # its deviation, in grey levels
    blur: float = 0.0  # its deviation, in pixels
    contrast: int = 100  # per cent

    def apply(self, square: Grey) -> Grey:
        """The marks go on last, as a hospital's would."""
        values = square.astype(np.float32)
        if self.blur:
            values = np.asarray(cv2.GaussianBlur(values, (0, 0), self.blur))
        values += (values - values.mean()) * (self.contrast / 100 - 1)
        # Always the same grain, so that only what the learner changes can change an answer.
        values += self.noise * np.random.default_rng(0).standard_normal(values.shape, np.float32)
        pixels = np.rint(values).clip(0, 255).astype(np.uint8)
        for mark in self.marks:
            pixels = _marked(pixels, mark)
        return pixels


def _marked(pixels: Grey, mark: Mark) -> Grey:
    (x, y), end = mark.points[0], mark.points[-1]
    if mark.tool == "text":
        picture = Image.fromarray(pixels)
        font = ImageFont.truetype(font_files_ttf["SourceSansProSemibold"], TEXT_PIXELS)
        ImageDraw.Draw(picture).text(end, mark.text, 255, font, "mm")
        return np.array(picture)
    if mark.tool == "arrow":
        start = (x, y) if np.hypot(end[0] - x, end[1] - y) > 4 else (x - 18, y - 18)  # a click
        tip = min(0.5, 8 / np.hypot(*np.subtract(end, start)))
        return np.asarray(cv2.arrowedLine(pixels, start, end, (255,), 2, cv2.LINE_AA, 0, tip))
    grey = float(np.median(pixels[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3]))
    path = np.array([*mark.points, end], np.int32)
    return np.asarray(cv2.polylines(pixels, [path], False, (grey,), BRUSH_PIXELS, cv2.LINE_AA))


def _digest(pixels: np.ndarray) -> bytes:
    return hashlib.sha256(pixels.tobytes()).digest()


class Retrial:
    """One scan's models, of which each runs only when what it sees has changed."""

    def __init__(self, original: Inspection, *, drawn: bool) -> None:
        self.original, self._drawn = original, drawn
        self._latest = original.square, original
        self._answers: dict[tuple[str, bytes], Answer] = {}
        self._readings: dict[bytes, Reading] = {}

    def inspection(self, square: Grey) -> Inspection:
        """As Diagnose would inspect it, so the input check may refuse it."""
        if np.array_equal(square, self.original.square):
            return self.original
        last, found = self._latest
        if not np.array_equal(square, last):
            modality = self.original.modality
            found = inspect(Scan("damaged", square, modality=modality, synthetic=self._drawn))
            self._latest = square, found
        return found

    def answer(self, model: str, inspection: Inspection) -> Answer:
        """One classifier's, remembered by the view that it saw."""
        checkpoint = find_checkpoint(model, inspection.modality)
        key = checkpoint.stamp, _digest(inspection.view(checkpoint.card.spec.input).image)
        if key not in self._answers:
            self._answers[key] = ask(checkpoint, inspection)
        return self._answers[key]

    def reading(self, inspection: Inspection) -> Reading:
        """The combined one, from answers that are already there."""
        if (key := _digest(inspection.square)) not in self._readings:
            network, shipped = (
                combiner(inspection.modality),
                shipped_classifiers(inspection.modality),
            )
            answers = {x: self.answer(x, inspection) for x in network.members if x in shipped}
            self._readings[key] = read(network, evidence(network, inspection, answers))
        return self._readings[key]
