"""A CT study is read as one volume, not slice by slice."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from covidviz.diagnosis import volumes
from covidviz.diagnosis.answers import Answer
from covidviz.diagnosis.inspection import inspect, inspect_slice, is_negative
from covidviz.diagnosis.reading import Finding, combiner, read_volume
from covidviz.diagnosis.refusals import NO_LUNGS
from covidviz.diagnosis.result import Diagnosis, diagnose_inspected
from covidviz.diagnosis.volumes import ZONES, Amount, Volumes
from covidviz.errors import CovidvizError
from covidviz.progress import track
from covidviz.scans.framing import SQUARE_SIZE, Box, content_box, to_square
from covidviz.scans.scan import LazyScan, Modality, Scan, Series

_CHECKED_SLICES = 7
_FOCUS_ML, _FOCUS_SHARE = 10, 0.0025  # a ball of 27 mm; about as much, of unmeasured lungs
_FOCUS_SLICES = 3
_SPEAKING_SHARE = 0.25  # of the lungs, from which a classifier's answer for the study comes
_FILMS = "This holds several X-rays in one file or series. Bring each film as its own file."


def diagnose_study(
    series: Series, modality: Modality | None, models: Sequence[str] | None
) -> Diagnosis:
    """The lungs are found in every slice. A few that show them are then checked like an upload."""
    slices, notes = _find_lungs(series)
    seen = {number: one.inspection for number, one in enumerate(slices) if one.inspection}
    if len(seen) < len(slices) / 2:
        damaged = [one for one in slices if one.status == "error"]
        reason = f"{len(damaged)} of {len(slices)} slices can't be read. {damaged[0].reason}"
        return Diagnosis(series.name, "error", reason, slices=tuple(slices))

    positions = [series.geometry.positions[x] if series.geometry else x for x in seen]
    pixel_volumes = volumes.thicknesses(positions) * _pixel_area(series, seen[min(seen)].box)
    lungs = volumes.true_lungs(np.stack([one.lungs for one in seen.values()]), pixel_volumes)
    areas = lungs.sum((1, 2))
    roomy = [
        series.slices[x] for x, area in zip(seen, areas, strict=True) if area >= areas.max() / 2
    ]
    checked = [inspect(scan, modality) for scan in _spread(roomy)]
    passed = [one for one in checked if not one.refusal]
    if len(passed) < len(checked) / 3:  # a stray slice may pass by chance
        reasons = [one.refusal for one in checked if one.refusal]
        return Diagnosis(series.name, "refused", max(reasons, key=reasons.count), slices=(*slices,))
    if passed[len(passed) // 2].modality == "cxr":
        if len(slices) > 1:
            return Diagnosis(series.name, "refused", _FILMS, slices=tuple(slices))
        return diagnose_inspected(series.name, passed[0], models)

    synthetic = sum(one.synthetic for one in passed) > len(passed) / 2
    zones = volumes.label_zones(lungs, [one.square for one in seen.values()], pixel_volumes)
    for row, number in enumerate(track([*seen], "Reading slices")):
        inspection = replace(seen[number], lungs=lungs[row], synthetic=synthetic)
        one = replace(slices[number], inspection=inspection, reason=NO_LUNGS)
        if inspection.shows_lung:
            one = diagnose_inspected(one.name, inspection, models)
        slices[number] = replace(one, zones=zones[row], pixel_volume=pixel_volumes[row])

    if cuts := volumes.cut_off_at(lungs):
        notes.append(f"The lungs are cut off at {' and '.join(cuts)}, so part of them is unread.")
    if volumes.has_gap(positions):
        notes.append("Slices are missing from the study, so part of the lungs may be unread.")
    if len(seen) < len(slices):
        unread = len(slices) - len(seen)
        notes.append(f"{unread} of {len(slices)} slices can't be read, and were left out.")
    study = Diagnosis(series.name, "ok", modality="ct", synthetic=synthetic, notes=tuple(notes))
    return _summarise(study, slices, in_millilitres=bool(series.geometry) and len(seen) > 1)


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
    return _summarise(study, slices, in_millilitres=study.volumes.in_millilitres)


def study_answer(model: str, slices: Sequence[Diagnosis]) -> Answer:
    """A classifier's mean answer over the stretch of the lungs in which it finds the most."""
    scored = [one for one in slices if one.reading]
    answers = [one.answers[model] for one in scored]
    lung = np.array([_zone_amounts(one)[0].sum() for one in scored])
    chances = np.array([[*answer.probabilities.values()] for answer in answers])
    below = np.concatenate([[0], lung.cumsum()])
    ends = np.searchsorted(below, below[:-1] + _SPEAKING_SHARE * below[-1])

    def mean(start: int, end: int) -> Answer:
        means = np.average(chances[start:end], 0, lung[start:end]).tolist()
        named = dict(zip(answers[0].probabilities, means, strict=True))
        return Answer(named, seconds, answers[0].clear_label)

    seconds = sum(answer.seconds for answer in answers)
    stretches = [mean(start, end) for start, end in enumerate(ends) if end < len(below)]
    return max(stretches, key=lambda answer: answer.finding_probability)


def _spread(slices: Sequence[LazyScan]) -> list[Scan]:
    """A few of the slices that can be read, from one end to the other."""
    scans = []
    for number in np.unique((np.arange(_CHECKED_SLICES) + 0.5) * len(slices) // _CHECKED_SLICES):
        with suppress(CovidvizError):
            scans.append(slices[int(number)].load())
    return scans


def _find_lungs(series: Series) -> tuple[list[Diagnosis], list[str]]:
    """The slices, unread so far, and their notes. One frame and one polarity serve them all."""
    samples = _spread(series.slices)
    boxes = [content_box(scan.pixels) for scan in samples] or [(slice(0, 0), slice(0, 0))]
    rows, columns = (
        slice(min(part.start for part in parts), max(part.stop for part in parts))
        for parts in zip(*boxes, strict=True)
    )
    box = rows, columns
    negatives = sum(is_negative(scan, to_square(scan.pixels, box)) for scan in samples)
    slices: list[Diagnosis] = []
    notes: list[str] = []
    for lazy in track(series.slices, "Finding the lungs"):
        try:
            scan = lazy.load()
            whole = box if samples else content_box(scan.pixels)
            inspection = inspect_slice(scan, whole, inverted=negatives > len(samples) / 2)
        except CovidvizError as error:
            slices.append(Diagnosis(lazy.name, "error", str(error)))
        else:
            slices.append(Diagnosis(lazy.name, "refused", inspection=inspection))
            notes += scan.notes + inspection.notes
    return slices, [*dict.fromkeys(notes)]


def _pixel_area(series: Series, box: Box) -> float:
    """Of the square, such that a thickness in millimetres makes it millilitres."""
    if series.geometry is None:
        return 1
    sides = [(x.stop - x.start) / SQUARE_SIZE for x in box]
    return float(np.prod(sides) * np.prod(series.geometry.spacing) / 1000)


def _summarise(study: Diagnosis, slices: Sequence[Diagnosis], *, in_millilitres: bool) -> Diagnosis:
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
        answers={model: study_answer(model, slices) for model in scored[0].answers},
        opacity_share=measured.total.share,
        volumes=measured,
        slices=tuple(slices),
    )


def _focus_finding(scored: Sequence[Diagnosis], least: float) -> Finding:
    """The least that a study reads for its foci, however small their share of the lungs is.

    Any focus of the `least` size is inconclusive. One that runs through several slices which
    each read present is present; a single slice may only have cut the diaphragm.
    """
    masks = np.array([one.opacity for one in scored])
    volume = np.array([one.pixel_volume for one in scored])
    present = np.array([bool(one.reading and one.reading.finding == "present") for one in scored])
    pieces, sizes = volumes.piece_sizes(masks & present[:, None, None], volume)
    for piece in np.flatnonzero(sizes >= least):
        if (pieces == piece).any((1, 2)).sum() >= _FOCUS_SLICES:
            return "present"
    return "inconclusive" if volumes.piece_sizes(masks, volume)[1].max() >= least else "absent"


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
