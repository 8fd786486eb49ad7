"""Films as viewers and public sets process them.

Augmentation acts on the view, when the lungs are already found. A viewer processes the whole film
before that, and a classifier that never saw this takes the coarser markings for opacity.
"""

import zlib
from dataclasses import replace

import cv2
import numpy as np

from covidviz.diagnosis.inspection import Inspection, with_lungs
from covidviz.scans.scan import Grey


def processed(plain: Inspection, copy: int) -> Inspection:
    """The same scan and `copy` give the same picture, so that its lungs are found only once."""
    random = np.random.default_rng([zlib.crc32(plain.square.tobytes()), copy])
    changed = replace(plain, square=_filtered(plain.square, random))
    return changed if plain.masked else with_lungs(changed)


def _filtered(square: Grey, random: np.random.Generator) -> Grey:
    """With CLAHE, an unsharp mask, or now and then both."""
    chance = random.random()
    if chance < 0.7:
        tiles = int(random.integers(3, 13))
        square = np.asarray(cv2.createCLAHE(random.uniform(1, 4), (tiles, tiles)).apply(square))
    if chance > 0.6:
        amount, radius = random.uniform(0.4, 1.6), np.exp(random.uniform(0, 2.5))
        blurred = cv2.GaussianBlur(square, (0, 0), radius)
        square = np.asarray(cv2.addWeighted(square, 1 + amount, blurred, -amount, 0))
    return square
