"""A diagnosis, and how one inspected scan gets it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from covidviz.diagnosis.answers import Answer, ask
from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.opacity import dense_pixels, find_opacity
from covidviz.diagnosis.reading import Reading, combiner, evidence, read
from covidviz.diagnosis.volumes import Volumes
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import shipped_classifiers
from covidviz.scans.scan import Grey, Mask, Modality

Status = Literal["ok", "refused", "error"]
_SPECK_PIXELS = 30


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """Of a scan, a study, or one of a study's `slices`. Masks lie on the inspection's square."""

    name: str
    status: Status
    reason: str | None = None  # why there is no reading
    modality: Modality | None = None
    reading: Reading | None = None
    answers: dict[str, Answer] = field(default_factory=dict)
    synthetic: bool = False
    notes: tuple[str, ...] = ()
    inspection: Inspection | None = None  # not of a study

    opacity_share: float | None = None  # CT: of the lung
    opacity: Mask | None = None  # a CT slice: ground glass and consolidation
    consolidation: Mask | None = None

    slices: tuple["Diagnosis", ...] = ()  # a study
    volumes: Volumes | None = None
    zones: Grey | None = None  # a study's slice: 0 outside the lungs, else 1 + its place in ZONES
    pixel_volume: float = 0  # a study's slice: in the unit of the study's volumes

    @property
    def lung_pixels(self) -> int:
        """Of a study's slice."""
        return 0 if self.zones is None else int(np.count_nonzero(self.zones))

    @property
    def opening_slice(self) -> int:
        """The slice with the largest opacity, or with the most lung if there are only specks."""
        if self.reading is None:
            return len(self.slices) // 2
        opacity = [0 if x.opacity is None else int(x.opacity.sum()) for x in self.slices]
        lung = [one.lung_pixels for one in self.slices]
        return int(np.argmax(opacity if max(opacity) > _SPECK_PIXELS else lung))


def diagnose_inspected(
    name: str, inspection: Inspection, models: Sequence[str] | None = None
) -> Diagnosis:
    """The reading of a scan that was not refused, and the answers of `models`."""
    modality = inspection.modality
    answers = {
        model: ask(find_checkpoint(model, modality), inspection)
        for model in (shipped_classifiers(modality) if models is None else models)
    }
    opacity = find_opacity(inspection) if modality == "ct" else None
    network = combiner(modality)
    return Diagnosis(
        name,
        "ok",
        modality=modality,
        reading=read(network, evidence(network, inspection, answers, opacity)),
        answers=answers,
        synthetic=inspection.synthetic,
        notes=inspection.notes,
        inspection=inspection,
        opacity_share=opacity.share if opacity else None,
        opacity=opacity.mask if opacity else None,
        consolidation=opacity.mask & dense_pixels(inspection) if opacity else None,
    )
