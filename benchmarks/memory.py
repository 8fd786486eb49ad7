"""Peak memory and time as inputs grow, and the server's memory over many uploads."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.driving import chromium, drop, reading_of, serving, settle, visit
from benchmarks.inputs import phantom, write_study
from benchmarks.timing import run_command
from covidviz.scans.pictures import as_png


def _write_dataset(folder: Path, images: int) -> None:
    random = np.random.default_rng(0)
    for number in range(images):
        path = folder / "ab"[number % 2] / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(
            str(path), cv2.resize(random.integers(256, size=(20, 20), dtype=np.uint8), (224, 224))
        )


def _uploads(home: Path) -> None:
    film = phantom().xray(600).pixels
    with chromium(webgl=False) as browser, serving(home) as server:
        page = visit(browser, server.url)
        for number in range(1, 501):
            drop(page, f"film-{number}.png", as_png(np.roll(film, divmod(number, 25), (0, 1))))
            reading_of(page, f"film-{number}.png")
            settle(page)
            if number in (20, 100, 300, 500):
                size = psutil.Process(server.pid).memory_info().rss
                print(f"| The server after {number} uploads | | {size / 1e9:.2f} GB |", flush=True)


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        for slices in (100, 1000):
            (study := Path(scratch, f"study-{slices}")).mkdir()
            write_study(study, slices)
            run_command(f"`predict`, {slices:,} slices", home, "predict", study)
        for images in (2000, 20000):
            _write_dataset(dataset := Path(scratch, f"set-{images}"), images)
            options = (
                f"--model siamese-alexnet --view whole --modality cxr --epochs 1 --draws {images}"
            )
            run_command(
                f"`train`, {images:,} images",
                home,
                "train",
                dataset,
                *options.split(),
                "--output",
                dataset / "out",
            )
        _uploads(home)
