"""Inputs for the benchmarks, drawn from phantoms that nothing was tuned on."""

from pathlib import Path

import numpy as np

from benchmarks.files import ct_dicom
from covidviz.scans.phantom import Phantom, draw_phantom
from covidviz.scans.pictures import as_png


def phantom() -> Phantom:
    return draw_phantom(patches=6, seed=71)


def write_study(folder: Path, slices: int) -> list[Path]:
    """512 x 512 DICOM slices from the neck to below the diaphragm."""
    drawn, paths = phantom(), [folder / f"{number:04}.dcm" for number in range(slices)]
    folder.mkdir()
    for path, height in zip(paths, np.linspace(0, 1, slices), strict=True):
        values = np.asarray(drawn.ct_slice(height).hounsfield)
        path.write_bytes(ct_dicom(values, -300 * height, PixelSpacing=[0.7, 0.7]))
    return paths


def write_films(folder: Path, count: int) -> list[Path]:
    """1,024 px PNG files, each a little different."""
    film, paths = phantom().xray(1024).pixels, [folder / f"{x}.png" for x in range(count)]
    folder.mkdir()
    for number, path in enumerate(paths):
        path.write_bytes(as_png(np.roll(film, divmod(number, 25), (0, 1))))
    return paths
