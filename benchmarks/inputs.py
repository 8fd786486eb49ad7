"""Inputs for the benchmarks, drawn from phantoms that nothing was tuned on."""

from pathlib import Path

import numpy as np

from benchmarks.files import ct_dicom
from covidviz.scans.phantom import Phantom, draw_phantom


def phantom() -> Phantom:
    return draw_phantom(patches=6, seed=71)


def write_study(folder: Path, slices: int) -> list[Path]:
    """512 x 512 DICOM slices from the neck to below the diaphragm."""
    paths = []
    for number, height in enumerate(np.linspace(0, 1, slices)):
        paths.append(folder / f"{number:04}.dcm")
        values = np.asarray(phantom().ct_slice(height).hounsfield)
        paths[-1].write_bytes(ct_dicom(values, -number))
    return paths
