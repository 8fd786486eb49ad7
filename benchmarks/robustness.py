"""The shipped models on real scans that were saved or marked in other ways. Needs COVIDVIZ_DATA."""

import csv
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from benchmarks.files import RESAVED, entry, picture
from covidviz import settings
from covidviz.datasets.dataset import open_dataset
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.answers import CLEAR_LABELS
from covidviz.diagnosis.diagnose import Diagnosis, diagnose
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.evaluation.selection import HELD_OUT
from covidviz.metrics.figures import auc
from covidviz.scans.framing import shrink
from covidviz.scans.loader import load_scan, open_paths
from covidviz.scans.scan import Grey, Modality, Scan, middle_scan
from covidviz.scans.windows import stretch

_SCANS = 150  # of each modality


def _marked(found: Diagnosis, pixels: Grey) -> Grey:
    """Words in two corners, an arrow and a frame, all kept off the lungs."""
    assert found.inspection
    marks = np.zeros_like(pixels)
    cv2.putText(marks, "AP PORTABLE", (5, 14), 0, 0.4, (255,), 1, cv2.LINE_AA)
    cv2.putText(marks, "R 09:41", (160, 216), 0, 0.4, (255,), 1, cv2.LINE_AA)
    cv2.arrowedLine(marks, (8, 212), (34, 198), (255,), 2, tipLength=0.4)
    cv2.rectangle(marks, (0, 0), (pixels.shape[1] - 1, pixels.shape[0] - 1), (255,), 2)
    inside = marks[found.inspection.box]
    lungs = cv2.dilate(found.inspection.lungs.view(np.uint8), np.ones((9, 9)))
    inside[cv2.resize(lungs, inside.shape[::-1]) > 0] = 0
    return np.maximum(pixels, marks)


def _compare(title: str, pairs: Sequence[tuple[Diagnosis, Diagnosis]]) -> None:
    findings = [{x.reading and x.reading.finding for x in pair} for pair in pairs]
    changed = sum(len(both) > 1 for both in findings)
    flipped = findings.count({"present", "absent"})
    moves = [
        max(abs(p - after.answers[name].probabilities[x]) for x, p in answer.probabilities.items())
        for before, after in pairs
        for name, answer in before.answers.items()
        if after.answers
    ]
    within = np.mean(np.array(moves) <= 0.05)
    print(f"| {title} | {len(pairs)} | {changed} | {flipped} | {within:.1%} |", flush=True)


def _changes(modality: Modality, samples: Sequence[Sample]) -> None:
    chosen = np.random.default_rng(0).choice(len(samples), _SCANS, replace=False)
    scans = [samples[number].scan() for number in chosen]
    read = [(found, scan.pixels) for scan in scans if (found := diagnose(scan)).reading]
    _compare(
        f"{modality}, text, arrow and frame",
        [(found, diagnose(Scan("marked", _marked(found, pixels)))) for found, pixels in read],
    )
    for way, save in RESAVED.items():
        pairs = [(found, diagnose(entry(save(pixels)))) for found, pixels in read[:50]]
        _compare(f"{modality}, {way}", pairs)


def _full_size() -> None:
    """The datasets are small, so that any change to them is coarse. These files are not."""
    folders = [settings.find_dataset("examples"), settings.find_dataset("uploads") / "chest"]
    scans = [middle_scan(x).load().pixels for x in open_paths(folders).entries]
    clean = [diagnose(entry(picture(pixels))) for pixels in scans]
    for way, save in (RESAVED | {"600 px": lambda x: picture(shrink(x, 600))}).items():
        resaved = [diagnose(entry(save(pixels))) for pixels in scans]
        _compare(f"full size, {way}", [*zip(clean, resaved, strict=True)])


def _whitest_lungs(modality: Modality, samples: Sequence[Sample]) -> None:
    """By the drawn masks, since the finder may miss just the white parts."""

    def whiteness(sample: Sample) -> float:
        square = sample.square()
        return float(np.mean(square < np.median(square[sample.mask(sample.lung_mask)])))

    ill = [s for s in samples if s.lung_mask and s.label not in CLEAR_LABELS]
    whitest = sorted(ill, key=whiteness)[-30:]
    refused = sum(inspect_sample(sample, None).refusal is not None for sample in whitest)
    print(f"| {modality}, the 30 whitest lungs | {refused} refused |", flush=True)


def _unwindowed(scan: Scan) -> Diagnosis:
    assert scan.hounsfield is not None
    values = scan.hounsfield.clip(-1024)
    return diagnose(entry(picture(stretch(values, values.min(), values.max()), "JPEG")))


def _studies() -> None:
    folder = settings.find_dataset("uploads") / "ct-series"
    for study in open_paths([folder / x for x in ("covid", "normal", "pneumonia")]).entries:
        found = diagnose(study)
        print(f"| {study.name} | {found.reading} | lesions {found.lesion_share:.1%} |", flush=True)

    rows = csv.DictReader((folder / "labels.csv").read_text().splitlines())
    infected = {
        row["path"]: row["infection_on_slice"] == "1"
        for row in rows
        if (row["diagnosis"], row["infection_on_slice"]) in (("covid", "1"), ("normal", "0"))
    }
    ways: dict[str, Callable[[Scan], Diagnosis]] = {"DICOM": diagnose, "JPEG": _unwindowed}
    for way, read in ways.items():
        readings = {path: read(load_scan(folder / path)).reading for path in infected}
        scored = [(infected[path], reading.score) for path, reading in readings.items() if reading]
        truth, scores = map(np.array, zip(*scored, strict=True))
        print(f"| {way}: {truth.sum()} infected, {(~truth).sum()} normal slices ", end="")
        print(f"| AUC {auc(truth, scores):.3f} |", flush=True)


def run() -> None:
    _studies()
    print("| Change | Scans | Finding changed | Reversed | Answers within 0.05 |")
    _full_size()
    for modality in ("cxr", "ct"):
        samples = open_dataset([settings.find_dataset(modality)]).readable
        _changes(modality, [sample for sample in samples if sample.split in HELD_OUT])
        _whitest_lungs(modality, samples)
