import json
import shutil

import numpy as np
import pytest
import torch

from covidviz.cli import main
from covidviz.models.checkpoints import find_checkpoint, free_folder, save_checkpoint
from covidviz.models.families import build_network
from covidviz.scans.fingerprints import fingerprint
from covidviz.scans.framing import to_square
from covidviz.scans.loader import load_scan


@pytest.fixture
def films(phantoms, tmp_path):
    """A film of each of 12 patients. The odd ones are ill; 0 to 3 are `val`, 10 and 11 outside."""
    (folder := tmp_path / "films").mkdir()
    rows = ["path,label,source,patient,split"]
    for patient in range(12):
        shutil.copy(phantoms / f"{patient:02}-0.png", folder / f"{patient}.png")
        label = ("Normal", "COVID-19", "Normal", "pneumonia")[patient % 4]
        split = "val" if patient < 4 else "test" if patient < 10 else "external"
        rows.append(
            f"{patient}.png,{label},{'north' if patient < 7 else 'south'},p{patient},{split}"
        )
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture
def own_model():
    """Saves an untrained model that knows `labels`, and has seen the files in `seen`."""

    def save(name, labels, seen=()):
        card = find_checkpoint("graphcovidnet", "cxr").card
        spec = card.spec.model_copy(update={"labels": tuple(labels), "clear_label": None})
        card = card.model_copy(update={"name": name, "spec": spec, "figures": {}})
        marks = np.array([fingerprint(to_square(load_scan(x).pixels)) for x in seen], np.uint8)
        extras = {"fingerprints": torch.from_numpy(marks.reshape(-1, 32))}
        torch.manual_seed(0)
        return save_checkpoint(free_folder(name, "cxr"), card, build_network(spec), extras)

    return save


@pytest.fixture
def evaluate(capsys):
    """The records of `covidviz evaluate --json`, by model."""

    def run(*arguments):
        capsys.readouterr()
        assert main(["evaluate", *map(str, arguments), "--json"]) == 0
        out, run.remarks = capsys.readouterr()
        return {record["model"]: record for record in map(json.loads, out.splitlines())}

    return run
