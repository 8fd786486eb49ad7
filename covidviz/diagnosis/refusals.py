"""Why a picture gets no reading, in words that say what to bring instead."""

from covidviz.diagnosis.kinds import Verdict, is_turned
from covidviz.models.density import is_soft_tissue_window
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
# By row or column of the square, the share of the lungs' width or height that may lie there. Good
# films often lose the lungs' tips, and the finder rounds a cut off just above the lower edge. About
# 1 in 1,000 training films passes each limit.
_WIDEST_AT_ROW = {2: 0.8, -3: 0.7, -12: 0.75}
_TALLEST_AT_COLUMN = {2: 0.6, -3: 0.6}


def shows_lung(lungs: Mask, modality: Modality) -> bool:
    """Whether the lungs take up enough of the square to be read."""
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
    """What the input check objects to, if anything."""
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


def lung_refusal(
    square: Grey, lungs: Mask, modality: Modality, *, in_hounsfield: bool
) -> str | None:
    """What is wrong with the lungs that were found, if anything."""
    if not shows_lung(lungs, modality):
        return NO_LUNGS
    if modality == "ct" and not in_hounsfield and is_soft_tissue_window(square, lungs):
        return (
            "This is in a soft-tissue window, which shows lungs plain black. Bring the lung window "
            "or DICOM."
        )
    if modality == "cxr" and _is_cut_off(lungs):
        return _CUT_OFF
    return None


def _is_cut_off(lungs: Mask) -> bool:
    profiles = (lungs.sum(1), _WIDEST_AT_ROW), (lungs.sum(0), _TALLEST_AT_COLUMN)
    return any(
        profile[place] > most * profile.max()
        for profile, limits in profiles
        for place, most in limits.items()
    )
