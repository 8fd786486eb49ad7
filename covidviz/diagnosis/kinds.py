"""The input check's verdict on one square: what kind of picture it is."""

from dataclasses import dataclass

import numpy as np
import torch

from covidviz.diagnosis.cache import computed
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import INPUT_CHECK
from covidviz.models.input_check import CHEST_KINDS, InputCheck
from covidviz.models.network import as_batch
from covidviz.models.views import whole_view
from covidviz.scans.scan import MODALITY_NAMES, Floats, Grey, Modality

_PLAUSIBLE = 0.01  # a modality that the user or the header names is taken unless it is less likely
_NAMED_FROM = {"several": 0.4, "coronal": 0.4, "lateral": 0.25}
_OTHER_VIEW_DISTANCE = 1.5  # times the limit. Photos lie further out than a chest from another side


@dataclass(frozen=True)
class Verdict:
    """What the input check takes a picture for."""

    modality: Modality
    negative: bool
    is_chest: bool
    far: bool  # from the training scans
    synthetic: bool
    other_view: str | None  # what it looks like instead, if that can be said

    @property
    def passes(self) -> bool:
        """Whether it is a chest scan like those that the models know."""
        return self.is_chest and not self.far


@torch.inference_mode()
def judge(square: Grey, stated: Modality | None = None, *, cache: bool = False) -> Verdict:
    """`stated` is the modality that the user or the header names."""
    checkpoint = find_checkpoint(INPUT_CHECK, None)
    check = checkpoint.network(InputCheck)

    def describe() -> list[Floats]:
        return [check(as_batch([whole_view(square, check.spec.input).image])).numpy()]

    features = torch.from_numpy(computed(checkpoint, [square], describe, cache=cache)[0])
    likely = dict(zip(check.spec.labels, check.kind(features)[0].softmax(0).tolist(), strict=True))

    def chance(of: Modality) -> float:
        return likely[of] + likely[f"phantom-{of}"]

    taken = stated if stated and chance(stated) >= _PLAUSIBLE else max(MODALITY_NAMES, key=chance)
    nearest = max((taken, f"phantom-{taken}"), key=likely.__getitem__)
    distances = {
        kind: float(check.distance(features, number) / check.distance_limits[number])
        for number, kind in enumerate(CHEST_KINDS)
    }
    views = (view for view, least in _NAMED_FROM.items() if likely.get(view, 0) > least)
    return Verdict(
        modality=taken,
        negative=check.negative(features).item() > 0,
        is_chest=chance("cxr") + chance("ct") >= check.least_chest_probability.item(),
        far=distances[nearest] > 1,
        synthetic=nearest != taken,
        other_view=next(views, None) if min(distances.values()) < _OTHER_VIEW_DISTANCE else None,
    )


def is_turned(square: Grey) -> bool:
    """Only a picture that passes once it is turned is told to be turned."""
    verdicts = (judge(np.ascontiguousarray(np.rot90(square, turns))) for turns in (1, 2, 3))
    return any(verdict.passes and not verdict.negative for verdict in verdicts)
