"""Peak memory and time as inputs grow, and the server's memory over many uploads."""

import tempfile
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import nibabel
import numpy as np
import psutil
import pydicom

from benchmarks.driving import (
    await_viewer,
    chromium,
    drop,
    drop_paths,
    reading_of,
    serving,
    settle,
    visit,
)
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


def _large_upload(home: Path, title: str, paths: list[Path]) -> None:
    with chromium(webgl=False) as browser, serving(home) as server, ThreadPoolExecutor(1) as pool:
        process, peak = psutil.Process(server.pid), 0
        page, ended = visit(browser, server.url), threading.Event()

        def watch() -> None:
            nonlocal peak
            while not ended.wait(0.02):
                peak = max(peak, process.memory_info().rss)

        pool.submit(watch)
        try:
            start = time.perf_counter()
            drop_paths(page, paths)
            await_viewer(page)
        finally:
            ended.set()
    size, took = sum(path.stat().st_size for path in paths), time.perf_counter() - start
    print(f"| An upload of {size / 1e6:.0f} MB, {title} | {took:.0f} s | {peak / 1e9:.2f} GB |")


def _large_uploads(home: Path, slices: list[Path]) -> None:
    with zipfile.ZipFile(archive := home.with_name("study.zip"), "w") as writer:
        for path in slices:
            writer.write(path, path.name)
    _large_upload(home, "a zip of DICOM files", [archive])
    voxels = np.stack([pydicom.dcmread(path).pixel_array.T for path in slices[::-1]], 2)
    volume = nibabel.Nifti1Image(voxels.astype(np.int16), np.diag([-0.7, -0.7, 0.3, 1]))
    nibabel.save(volume, nifti := home.with_name("study.nii"))
    _large_upload(home, "NIfTI", [nifti])


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        for slices in (100, 1150):
            paths = write_study(study := Path(scratch, f"study-{slices}"), slices)
            run_command(f"`predict`, {slices:,} slices", home, "predict", study)
        _large_uploads(home, paths)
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
