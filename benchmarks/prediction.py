"""Graphs, a diagnosis, a study and the command line, each beside what a user would else run."""

import io
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torchvision.models import vgg16

from benchmarks import peers
from benchmarks.inputs import phantom, write_films, write_study
from benchmarks.plain import plain_graph
from benchmarks.timing import Work, side_by_side
from covidviz.cli import main
from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.diagnose import diagnose
from covidviz.diagnosis.inspection import inspect
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.models.checkpoints import find_checkpoint

_FILES = 300
_PEERS_STEP = 30  # a peer takes as long on every file, and too long on all of them


def _predicting(folder: Path) -> Work:
    def predict() -> None:
        with redirect_stdout(io.StringIO()):
            if main(["predict", str(folder), "--json"]):
                raise RuntimeError("A scan got no reading, so the time would flatter us.")

    return predict


def _beside_peer(title: str, peer: peers.Reader, paths: list[Path]) -> None:
    some = paths[::_PEERS_STEP]
    peer(paths[0])
    ours = _predicting(paths[0].parent)
    side_by_side(title, lambda: [*map(peer, some)], ours, rounds=1, share=len(some) / len(paths))


def _python(*arguments: object) -> Work:
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


@torch.inference_mode()
def run() -> None:
    film, ct = phantom().xray(1024), phantom().ct_slice()
    for size in (224, 1024, 3000):
        # Grain, as in a real film: a smooth enlargement would have no nodes.
        grain = np.random.default_rng(0).normal(0, 15, (size, size))
        pixels = (cv2.resize(ct.pixels, (size, size)) + grain).clip(0, 255).astype(np.uint8)
        title = f"Image to graph, {size:,} px, {edge_graph(pixels).graph.node_count:,} nodes"
        side_by_side(title, partial(plain_graph, pixels), partial(edge_graph, pixels))

    eager = vgg16().eval()
    ours = partial(ask, find_checkpoint("siamese-vgg16", "cxr"), inspect(film))
    for size in (224, 128):
        plain = partial(eager, torch.rand(1, 3, size, size))
        side_by_side(f"Siamese VGG16, against eager VGG16 at {size} px", plain, ours)

    plain = partial(eager, torch.rand(1, 3, 224, 224))
    for title, scan in {
        "1,024 px film": film,
        "3,000 px film": phantom().xray(3000),
        "CT slice": ct,
    }.items():
        side_by_side(f"A whole diagnosis, {title}", plain, partial(diagnose, scan))

    with tempfile.TemporaryDirectory() as scratch:
        slices = write_study(Path(scratch, "study"), _FILES)
        _beside_peer(f"{_FILES} DICOM slices, VGG16", peers.on_dicom(eager, 3, 224), slices)
        _beside_peer(f"{_FILES} DICOM slices, lungmask", peers.lungmask(), slices)
        films = write_films(Path(scratch, "films"), _FILES)
        _beside_peer(f"{_FILES} films, TorchXRayVision", peers.torchxrayvision(), films)
        cold = _python("-m", "covidviz", "predict", films[0])
        side_by_side(
            "One film from cold, `import torch`", _python("-c", "import torch"), cold, rounds=5
        )
