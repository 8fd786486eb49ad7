"""Why a picture gets no reading, in words that say what to bring instead."""

import cv2
import numpy as np

from covidviz.diagnosis.kinds import Verdict, is_turned
from covidviz.scans.scan import MODALITY_NAMES, Grey, Mask, Modality, Scan

_BRING = "covidviz reads frontal chest X-rays and axial chest CT."
NO_LUNGS = f"No lungs can be seen in this image. {_BRING}"
SEVERAL = "This picture holds several films or slices. Bring each as its own file."
_OTHER_VIEWS = {
    "several": SEVERAL,
    "lateral": "This looks like a lateral view. Bring the frontal (PA or AP) film.",
    "coronal": "This looks like a coronal or sagittal view. Bring the axial slices.",
}
_CUT_OFF = "Part of the lungs is missing from this film. Bring one that shows both whole."
OF_A_CHEST = (*_OTHER_VIEWS.values(), _CUT_OFF)  # the refusals of what is a chest scan all the same
_SMALLEST_SIDE = 64
_LEAST_LUNG_SHARE: dict[Modality, float] = {"cxr": 0.05, "ct": 0.004}  # of the square
_BLACK, _BLACK_LUNG = 4, 0.5
# Of the lungs' width or height, along which they meet the film's edge. Many films lose a corner.
_CUT_ACROSS, _CUT_ALONG = 0.5, 0.6


def shows_lung(lungs: Mask, modality: Modality) -> bool:
    return bool(lungs.mean() >= _LEAST_LUNG_SHARE[modality])


def plain_refusal(scan: Scan, square: Grey) -> str | None:
    """What needs no model."""
    if scan.objection:
        return f"This is {scan.objection}. {_BRING}"
    if min(scan.pixels.shape) < _SMALLEST_SIDE:
        return f"This image is too small. Bring one of {_SMALLEST_SIDE} pixels or more each way."
    if scan.false_colour:
        return f"This is in false colour, or is a colour photo. {_BRING} Bring the grey original."
    if square.std() < 1:
        return f"This image is blank. {_BRING}"
    return None


def kind_refusal(verdict: Verdict, square: Grey, stated: Modality | None) -> str | None:
    if verdict.passes:
        if stated in (None, verdict.modality):
            return None
        seen, asked = (MODALITY_NAMES[x] for x in (verdict.modality, stated or verdict.modality))
        return f"This looks like a {seen}, so the {asked} models can't read it."
    if is_turned(square):
        return "This looks like a scan on its side or upside down. Turn it upright."
    if verdict.is_chest:
        return f"This is unlike any chest scan that the models were trained on. {_BRING}"
    otherwise = f"This does not look like a chest scan. {_BRING}"
    return _OTHER_VIEWS.get(verdict.other_view or "", otherwise)


def lung_refusal(square: Grey, lungs: Mask, modality: Modality) -> str | None:
    if not shows_lung(lungs, modality):
        return NO_LUNGS
    if modality == "ct" and _has_black_lungs(square, lungs):
        return (
            "The lungs are plain black, as in a soft-tissue window. Bring the lung window or DICOM."
        )
    if modality == "cxr" and _is_cut_off(lungs):
        return _CUT_OFF
    return None


def _has_black_lungs(square: Grey, lungs: Mask) -> bool:
    """Black inside the body counts whether or not the finder took it for lung."""
    black = np.pad(square <= _BLACK, 1, constant_values=True)
    pieces = cv2.connectedComponents(black.view(np.uint8))[1]
    inside = (black & (pieces != pieces[0, 0]))[1:-1, 1:-1] | (lungs & (square <= _BLACK))
    return bool(inside.sum() > _BLACK_LUNG * lungs.sum())


def _is_cut_off(lungs: Mask) -> bool:
    width, height = lungs.any(0).sum(), lungs.any(1).sum()
    across, along = lungs[[2, -3]].sum(1).max(), lungs[:, [2, -3]].sum(0).max()
    return bool(across > _CUT_ACROSS * width or along > _CUT_ALONG * height)
