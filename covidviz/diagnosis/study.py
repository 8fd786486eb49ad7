"""A CT study is read as one volume, not slice by slice."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from covidviz.diagnosis import volumes
from covidviz.diagnosis.inspection import Inspection, inspect, with_lungs
from covidviz.diagnosis.refusals import NO_LUNGS
from covidviz.diagnosis.result import Diagnosis, diagnose_inspected
from covidviz.diagnosis.study_answers import with_study_answer
from covidviz.diagnosis.study_slices import Framed, Watcher, framed, spread
from covidviz.diagnosis.study_summary import summarise
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import shipped_classifiers
from covidviz.progress import track
from covidviz.scans.framing import SQUARE_SIZE, Box
from covidviz.scans.scan import Modality, Series

_CHECKED_SLICES = 5
_FILMS = "This holds several X-rays in one file or series. Bring each film as its own file."


def diagnose_study(
    series: Series, modality: Modality | None, models: Sequence[str] | None, watcher: Watcher
) -> Diagnosis:
    """A few slices are checked like an upload. Then the lungs and opacities are found in all."""
    with framed(series, watcher) as study:
        sampled = {x: with_lungs(seen) for x in study.samples if (seen := study.get(x).inspection)}
        passed, refusal = _check(study, sampled, modality)
        if passed and passed[len(passed) // 2].modality == "cxr":
            if len(series.slices) == 1:
                return diagnose_inspected(series.name, passed[0], models)
            refusal = _FILMS
        synthetic = sum(one.synthetic for one in passed) > len(passed) / 2
        by_number = {}
        for number in track(study.order, "Reading slices"):
            one = study.get(number)
            if one.inspection and not refusal:
                inspection = sampled.get(number) or with_lungs(one.inspection)
                one = _read_slice(one, replace(inspection, synthetic=synthetic))
            by_number[number] = one
            watcher.read(number, one)

    slices = tuple(by_number[number] for number in sorted(by_number))
    damaged = [one for one in slices if one.status == "error"]
    if len(damaged) > len(slices) / 2:
        reason = f"{len(damaged)} of {len(slices)} slices can't be read. {damaged[0].reason}"
        return Diagnosis(series.name, "error", reason, slices=slices)
    if refusal:
        return Diagnosis(series.name, "refused", refusal, slices=slices)
    found = replace(_as_volume(series, study.box, slices), synthetic=synthetic)
    for model in shipped_classifiers("ct") if models is None else models:
        found = with_study_answer(found, find_checkpoint(model, "ct"))
    return found


def _check(
    study: Framed, sampled: dict[int, Inspection], modality: Modality | None
) -> tuple[list[Inspection], str | None]:
    """Those that pass, of the samples with the most lung; or else why the study is refused."""
    most = max(one.lungs.sum() for one in sampled.values())
    roomy = [study.samples[x] for x, one in sampled.items() if one.lungs.sum() >= most / 2]
    checked = [inspect(roomy[x], modality) for x in spread(len(roomy), _CHECKED_SLICES)]
    reasons = [one.refusal for one in checked if one.refusal]
    if len(reasons) > 2 / 3 * len(checked):  # a stray slice may pass by chance
        return [], max(reasons, key=reasons.count)
    return [one for one in checked if not one.refusal], None


def _read_slice(one: Diagnosis, inspection: Inspection) -> Diagnosis:
    if inspection.shows_lung:
        return replace(diagnose_inspected(one.name, inspection, models=()), notes=one.notes)
    return Diagnosis(one.name, "refused", NO_LUNGS, notes=one.notes, inspection=inspection)


def _as_volume(series: Series, box: Box, read: Sequence[Diagnosis]) -> Diagnosis:
    """Keep what is lung in three dimensions, give it its zones, and add the slices up."""
    slices = [*read]
    seen = {number: one.inspection for number, one in enumerate(slices) if one.inspection}
    positions = [series.geometry.positions[x] if series.geometry else x for x in seen]
    pixel_volumes = volumes.thicknesses(positions) * _pixel_area(series, box)
    kept = volumes.true_lungs([one.lungs for one in seen.values()], pixel_volumes)
    lungs = np.stack(kept)
    if not lungs.any():
        return Diagnosis(series.name, "refused", NO_LUNGS, slices=tuple(slices))
    zones = volumes.label_zones(lungs, [one.square for one in seen.values()], pixel_volumes)
    for row, (number, inspection) in enumerate(seen.items()):
        if kept[row] is not inspection.lungs:
            slices[number] = _read_slice(slices[number], replace(inspection, lungs=kept[row]))
        slices[number] = replace(slices[number], zones=zones[row], pixel_volume=pixel_volumes[row])

    notes = [*dict.fromkeys(note for one in slices for note in one.notes)]
    if cuts := volumes.cut_off_at(lungs):
        notes.append(f"The lungs are cut off at {' and '.join(cuts)}, so part of them is unread.")
    if volumes.has_gap(positions):
        notes.append("Slices are missing from the study, so part of the lungs may be unread.")
    if unread := len(slices) - len(seen):
        notes.append(f"{unread} of {len(slices)} slices can't be read, and were left out.")
    study = Diagnosis(series.name, "ok", modality="ct", notes=tuple(notes))
    return summarise(study, slices, in_millilitres=bool(series.geometry) and len(seen) > 1)


def _pixel_area(series: Series, box: Box) -> float:
    """Of the square, such that a thickness in millimetres makes it millilitres."""
    if series.geometry is None:
        return 1
    sides = [(x.stop - x.start) / SQUARE_SIZE for x in box]
    return float(np.prod(sides) * np.prod(series.geometry.spacing) / 1000)
