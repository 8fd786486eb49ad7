"""Graphs, one model, a whole diagnosis and a whole study, each beside its plain baseline."""

import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pydicom
import torch
from torch import nn
from torchvision.models import vgg16

from benchmarks.inputs import phantom, write_study
from benchmarks.plain import plain_graph
from benchmarks.timing import side_by_side
from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.diagnose import diagnose
from covidviz.diagnosis.inspection import inspect
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.models.checkpoints import find_checkpoint
from covidviz.scans.loader import open_paths


def _plain_study(network: nn.Module, paths: list[Path]) -> None:
    for path in paths:
        pixels = cv2.resize(pydicom.dcmread(path).pixel_array.astype(np.float32), (224, 224))
        network(torch.from_numpy(pixels).expand(1, 3, -1, -1))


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
        paths = write_study(Path(scratch), 300)
        side_by_side(
            "A 300-slice DICOM study",
            partial(_plain_study, eager, paths),
            lambda: diagnose(open_paths(paths).entries[0]),
            rounds=1,
        )
