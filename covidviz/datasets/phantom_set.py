"""A labelled set drawn from the phantom, so that training works with no data at all."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from covidviz.datasets.store import mark_as_dataset, stored_folder
from covidviz.progress import track
from covidviz.scans.framing import SQUARE_SIZE, to_square
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.scan import Grey, Modality
from covidviz.storage import new_folder
from covidviz.tables import to_csv

_DRAWING = 2  # raise it when the phantom changes; sets that runs already use stay as they are
_CLEAR: dict[Modality, str] = {"cxr": "normal", "ct": "non-covid"}


def phantom_set(modality: Modality, *, patients: int = 16, scans_each: int = 6) -> Path:
    """The folder of the set, drawn on first use. Half of the patients have ground glass."""
    folder = stored_folder() / f"phantom-{modality}-{patients * scans_each}-v{_DRAWING}"
    if folder.exists():
        return folder
    rows = []
    with new_folder(folder) as draft:
        for patient in track(range(patients), "Drawing phantoms"):
            ill = patient % 2
            phantom = draw_phantom(patches=10 * ill, seed=patient)
            random = np.random.default_rng(patient)
            film = phantom.xray(2 * SQUARE_SIZE)
            for number, height in enumerate(np.linspace(0.46, 0.64, scans_each)):
                scan = film if modality == "cxr" else phantom.ct_slice(height)
                name = f"{patient:02}-{number}.png"
                Image.fromarray(_repositioned(to_square(scan.pixels), random)).save(draft / name)
                label = "covid" if ill else _CLEAR[modality]
                rows.append({"path": name, "label": label, "source": "phantom", "patient": patient})
        (draft / "manifest.csv").write_text(to_csv(rows), encoding="utf-8", newline="")
        mark_as_dataset(draft)
    return folder


def _repositioned(square: Grey, random: np.random.Generator) -> Grey:
    middle = (SQUARE_SIZE / 2,) * 2
    matrix = cv2.getRotationMatrix2D(middle, random.uniform(-6, 6), random.uniform(0.92, 1.05))
    matrix[:, 2] = matrix[:, 2] + random.uniform(-7, 7, 2)
    return np.asarray(cv2.warpAffine(square, matrix, square.shape, borderMode=cv2.BORDER_REPLICATE))
