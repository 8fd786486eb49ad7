"""A study's volumes and reading, added up from its slices."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from covidviz.diagnosis.pieces import Pieces
from covidviz.diagnosis.reading import Finding, combiner, read_volume
from covidviz.diagnosis.refusals import NO_LUNGS
from covidviz.diagnosis.result import Diagnosis
from covidviz.diagnosis.study_answers import with_study_answer
from covidviz.diagnosis.volumes import ZONES, Amount, Volumes
from covidviz.models.checkpoints import find_checkpoint

_FOCUS_ML, _FOCUS_SHARE = 10, 0.0025  # a ball of 27 mm; about as much, of unmeasured lungs
_FOCUS_SLICES = 3


def without_slices(study: Diagnosis, numbers: Collection[int]) -> Diagnosis:
    """The study's figures without some of its slices, counted from 0."""
    if study.volumes is None or not numbers:
        return study
    slices = [
        Diagnosis(one.name, "refused", "It was left out.", inspection=one.inspection)
        if number in numbers
        else one
        for number, one in enumerate(study.slices)
    ]
    rest = summarise(study, slices, in_millilitres=study.volumes.in_millilitres)
    for model in study.answers:
        rest = with_study_answer(rest, find_checkpoint(model, "ct"))
    return rest


def summarise(study: Diagnosis, slices: Sequence[Diagnosis], *, in_millilitres: bool) -> Diagnosis:
    """The study with the volumes and the reading of these slices."""
    scored = [one for one in slices if one.reading]
    if not scored:
        return Diagnosis(study.name, "refused", NO_LUNGS, slices=tuple(slices))
    sums = sum(_zone_amounts(one) for one in slices)
    amounts = [Amount(*zone) for zone in np.transpose(sums).tolist()]
    measured = Volumes(in_millilitres, dict(zip(ZONES, amounts, strict=True)))

    least_focus = _FOCUS_ML if in_millilitres else _FOCUS_SHARE * measured.total.lung
    return replace(
        study,
        reading=read_volume(
            combiner("ct"), measured.total.share, _focus_finding(scored, least_focus)
        ),
        opacity_share=measured.total.share,
        volumes=measured,
        slices=tuple(slices),
    )


def _focus_finding(scored: Sequence[Diagnosis], least: float) -> Finding:
    """The least that a study reads for its foci, however small their share of the lungs is.

    Any focus of the `least` size is inconclusive. One that runs through several slices which
    each read present is present; a single slice may only have cut the diaphragm.
    """
    masks = [one.opacity for one in scored if one.opacity is not None]
    volume, nothing = np.array([one.pixel_volume for one in scored]), np.zeros_like(masks[0])
    if Pieces(masks, volume).sizes.max() < least:
        return "absent"
    present = [
        mask if one.reading and one.reading.finding == "present" else nothing
        for one, mask in zip(scored, masks, strict=True)
    ]
    foci = Pieces(present, volume)
    is_present = ((foci.sizes >= least) & (foci.depths >= _FOCUS_SLICES)).any()
    return "present" if is_present else "inconclusive"


def _zone_amounts(one: Diagnosis) -> np.ndarray:
    """(3, zones): lung, ground glass and consolidation."""
    amounts = np.zeros((3, len(ZONES) + 1))
    if one.zones is not None:
        masks = [one.zones > 0]
        if one.opacity is not None and one.consolidation is not None:
            masks += [one.opacity & ~one.consolidation, one.consolidation]
        for row, mask in zip(amounts, masks, strict=False):
            row += np.bincount(one.zones[mask], minlength=len(row)) * one.pixel_volume
    return amounts[:, 1:]
