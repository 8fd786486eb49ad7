"""The input check: is this a frontal chest X-ray or an axial chest CT, and where are its lungs?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import torch

from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import INPUT_CHECK, LUNG_FINDER
from covidviz.models.input_check import CHEST_KINDS, InputCheck
from covidviz.models.network import as_batch
from covidviz.models.segmenter import Segmenter, find_lungs
from covidviz.models.spec import InputSettings
from covidviz.models.views import View, make_view
from covidviz.scans.framing import Box, content_box, resize, to_square
from covidviz.scans.scan import MODALITY_NAMES, Floats, Grey, Mask, Modality, Scan

_BRING = "covidviz reads frontal chest X-rays and axial chest CT."
_SEEN = {
    "lateral": "This looks like a lateral view. Bring the frontal (PA or AP) film.",
    "coronal": "This looks like a coronal or sagittal view. Bring the axial slices.",
    "turned": "This looks like a scan on its side or upside down. Turn it upright.",
    "other": f"This does not look like a chest scan. {_BRING}",
}
_NAMED_FROM = {"turned": 0.7, "coronal": 0.4, "lateral": 0.25}  # any photo looks a little "turned"
_LEAST_LUNG_SHARE: dict[Modality, float] = {"cxr": 0.05, "ct": 0.012}
_AERATED, _LEAST_AIR_SHARE = 0.72, 0.008  # of the tissue's brightness; of the square
_SMALLEST_SIDE = 64
_PLAUSIBLE = 0.01  # a modality that the user or the header names is taken unless it is less likely


@dataclass(frozen=True, eq=False)
class Inspection:
    box: Box  # where the square lies on the scan
    square: Grey  # a positive, even if the scan was a negative
    modality: Modality
    lungs: Mask
    refusal: str | None = None
    inverted: bool = False
    synthetic: bool = False
    masked: bool = False  # the scan came with all but its lungs blacked out

    def picture(self, scan: Scan, longest_side: int = 448) -> Grey:
        """What the square shows, in the scan's own proportions, to paint maps on."""
        content = scan.pixels[self.box]
        scale = longest_side / max(content.shape)
        height, width = (max(1, round(side * scale)) for side in content.shape)
        return (
            255 - resize(content, width, height)
            if self.inverted
            else resize(content, width, height)
        )

    def view(self, settings: InputSettings) -> View:
        return make_view(self.square, settings, self.lungs, widen=not self.masked)

    @cached_property
    def shows_lung(self) -> bool:
        if self.lungs.mean() < _LEAST_LUNG_SHARE[self.modality]:
            return False
        if self.modality == "cxr":
            return True
        # The finder never saw a slice below the lungs, and may outline muscle. Lung holds air.
        around = cv2.dilate(self.lungs.view(np.uint8), np.ones((9, 9))) > self.lungs
        tissue = np.median(self.square[around]) if around.any() else 0
        return bool((self.lungs & (self.square < _AERATED * tissue)).mean() >= _LEAST_AIR_SHARE)


def lungs_of(square: Grey, modality: Modality) -> Mask:
    return find_lungs(find_checkpoint(LUNG_FINDER, modality).network(Segmenter), square)


@torch.inference_mode()
def features_of(square: Grey) -> Floats:
    check = find_checkpoint(INPUT_CHECK, None).network(InputCheck)
    return check(as_batch([make_view(square, check.spec.input).image])).numpy()


@torch.inference_mode()
def inspect(
    scan: Scan,
    modality: Modality | None = None,
    *,
    describe: Callable[[Grey], Floats] = features_of,
    find: Callable[[Grey, Modality], Mask] = lungs_of,
) -> Inspection:
    """Look at a scan before any model does. `modality` overrides the header and the detection."""
    box = content_box(scan.pixels)
    square = to_square(scan.pixels, box)
    stated = modality or scan.modality
    if plain := _plain_refusal(scan, square):
        return Inspection(box, square, stated or "cxr", np.zeros(square.shape, bool), plain)

    check = find_checkpoint(INPUT_CHECK, None).network(InputCheck)
    features = torch.from_numpy(describe(square))
    inverted = scan.hounsfield is None and check.negative(features).item() > 0
    if inverted:
        square = to_square(255 - scan.pixels, box)
        features = torch.from_numpy(describe(square))
    likely = dict(zip(check.spec.labels, check.kind(features)[0].softmax(0).tolist(), strict=True))

    def chance(of: Modality) -> float:
        return likely[of] + likely[f"phantom-{of}"]

    detected = max(MODALITY_NAMES, key=chance)
    taken = stated if stated and chance(stated) >= _PLAUSIBLE else detected
    nearest = max((taken, f"phantom-{taken}"), key=likely.__getitem__)
    number = CHEST_KINDS.index(nearest)
    far = bool(check.distance(features, number) > check.distance_limits[number])
    is_chest = chance("cxr") + chance("ct") >= check.least_chest_probability
    lungs = find(square, taken)

    refusal = None
    if scan.synthetic and scan.modality == taken and stated == taken:
        pass
    elif not is_chest:
        refusal = _SEEN[next((x for x, least in _NAMED_FROM.items() if likely[x] > least), "other")]
    elif far:
        refusal = f"This is unlike any chest scan that the models were trained on. {_BRING}"
    elif stated and stated != taken:
        refusal = (
            f"This looks like a {MODALITY_NAMES[taken]}, "
            f"so the {MODALITY_NAMES[stated]} models can't read it."
        )
    synthetic = scan.synthetic or (nearest != taken and not refusal)
    found = Inspection(box, square, taken, lungs, refusal, inverted and not refusal, synthetic)
    return replace(found, refusal=refusal or _lung_refusal(found))


def _plain_refusal(scan: Scan, square: Grey) -> str | None:
    if scan.objection:
        return f"This is {scan.objection}. {_BRING}"
    if min(scan.pixels.shape) < _SMALLEST_SIDE:
        return f"This image is too small. Bring one of {_SMALLEST_SIDE} pixels or more each way."
    if square.std() < 1:
        return f"This image is blank. {_BRING}"
    return None


def _lung_refusal(found: Inspection) -> str | None:
    if not found.shows_lung:
        return f"No lungs can be seen in this image. {_BRING}"
    if found.modality == "ct" and np.percentile(found.square[found.lungs], 80) <= 1:
        return (
            "The lungs are plain black, as in a soft-tissue window. Bring the lung window or DICOM."
        )
    return None
