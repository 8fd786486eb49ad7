"""The reading of real scans that were processed or saved in other ways. Needs COVIDVIZ_DATA."""

from collections import Counter
from collections.abc import Callable

import cv2
import numpy as np

from benchmarks.files import RESAVED, entry, picture
from benchmarks.real_scans import finding_of, samples_of
from covidviz import settings
from covidviz.diagnosis.diagnose import diagnose
from covidviz.scans.loader import open_paths
from covidviz.scans.scan import Entry, Grey, Scan, middle_scan


def _marked(pixels: Grey) -> Grey:
    """Words in two corners, an arrow into a lung, and a frame."""
    marked = pixels.copy()
    cv2.putText(marked, "AP PORTABLE", (5, 14), 0, 0.4, (255,), 1, cv2.LINE_AA)
    cv2.putText(marked, "R 09:41", (160, 216), 0, 0.4, (255,), 1, cv2.LINE_AA)
    cv2.arrowedLine(marked, (22, 130), (48, 116), (255,), 2, tipLength=0.4)
    cv2.rectangle(marked, (0, 0), (pixels.shape[1] - 1, pixels.shape[0] - 1), (255,), 2)
    return marked


_PROCESSED: dict[str, Callable[[Grey], np.ndarray]] = {
    "CLAHE": lambda x: cv2.createCLAHE(2, (8, 8)).apply(x),
    "sharpened": lambda x: cv2.addWeighted(x, 2, cv2.GaussianBlur(x, (0, 0), 2), -1, 0),
    "burnt-in marks": _marked,
}


def _finding(scan: Scan | Entry) -> str:
    return finding_of(diagnose(scan, models=()))


def _false_alarms() -> None:
    films = [s.scan().pixels for s in samples_of("cxr", "external") if s.label == "normal"]
    for way, process in _PROCESSED.items():
        findings = Counter(_finding(Scan(way, process(film))) for film in films)
        print(f"| {len(films)} outside normal films, {way} | {dict(findings)} |", flush=True)


def _saved_otherwise() -> None:
    """The datasets are small, so that any change to them is coarse. These files are not."""
    folders = [settings.find_dataset("examples"), settings.find_dataset("uploads") / "chest"]
    scans = [middle_scan(x).load().pixels for x in open_paths(folders).entries]
    clean = [_finding(entry(picture(pixels))) for pixels in scans]
    for way, save in RESAVED.items():
        changed = sum(_finding(entry(save(x))) != y for x, y in zip(scans, clean, strict=True))
        print(f"| {len(scans)} full-size files, {way} | {changed} findings changed |", flush=True)


def run() -> None:
    _false_alarms()
    _saved_otherwise()
