"""Ground glass and consolidation in one CT slice."""

from dataclasses import dataclass

import numpy as np
import torch

from covidviz.diagnosis.inspection import Inspection
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.density import air_and_wall
from covidviz.models.families import LESION_FINDER
from covidviz.models.network import as_batch
from covidviz.models.opacity_finder import OpacityFinder
from covidviz.models.views import View
from covidviz.scans.scan import Mask
from covidviz.scans.windows import AIR, apply_window

CONSOLIDATION_FROM = -300  # Hounsfield units


@dataclass(frozen=True, eq=False)
class Opacity:
    """What the opacity finder makes of one slice."""

    mask: Mask  # on the square, inside the lungs
    share: float  # of the lungs
    presence: float  # log-odds that the slice has any


@torch.inference_mode()
def find_opacity(inspection: Inspection, finder: Checkpoint | None = None) -> Opacity:
    """A slice that the finder takes for clear has no outline, whatever specks it would mark."""
    finder = finder or find_checkpoint(LESION_FINDER, "ct")
    network = finder.network(OpacityFinder)

    def run(view: View) -> list[np.ndarray]:
        pixels, presence = network.find(as_batch([view.image]))
        return [view.put_back(pixels[0, 0].sigmoid().numpy()) > 0.5, presence.numpy()]

    marked, (presence,) = inspection.through(finder, run)
    mask = marked & inspection.lungs & (presence > 0)
    return Opacity(mask, float(mask.sum() / max(1, inspection.lungs.sum())), float(presence))


def dense_pixels(inspection: Inspection) -> Mask:
    """Where an opacity is consolidation, and not ground glass."""
    if inspection.in_hounsfield:
        level = float(apply_window(np.array([CONSOLIDATION_FROM]))[0])
    else:  # the chest wall is near water, at 0
        levels = air_and_wall(inspection.square, inspection.lungs)
        level = float(np.interp(CONSOLIDATION_FROM, [AIR, 0], levels))
    return inspection.square >= level
