"""The six ImageNet networks that the GraphCovidNet paper sets itself against.

The paper doesn't say how it trained them. Here each stays as ImageNet left it, and a logistic
regression on its pooled features is cross-validated.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from covidviz.graphs.edges import edge_map
from covidviz.metrics.figures import Array
from covidviz.models.hardware import has_fast_bfloat16, memory_format
from covidviz.models.network import as_batch
from covidviz.papers.results import Findings, Row, Setup, bars
from covidviz.progress import track
from covidviz.scans.scan import Grey

NETWORKS = {
    "Inception-ResNet-V2": "inception_resnet_v2.tf_in1k",
    "VGG19": "vgg19.tv_in1k",
    "ResNet152": "resnet152.tv_in1k",
    "DenseNet201": "densenet201.tv_in1k",
    "Xception": "legacy_xception.tf_in1k",
    "MobileNetV2": "mobilenetv2_100.ra_in1k",
}
_PICTURES: dict[str, Callable[[Grey], Grey]] = {"raw images": lambda x: x, "edge maps": edge_map}


def cnn_baselines(setup: Setup) -> Findings:
    """Each network's accuracy over the folds, on raw images and on edge maps."""
    import timm  # slow to import, and nothing else needs it

    rows: list[Row] = []
    for title, name in track(list(NETWORKS.items()), "Networks"):
        try:
            network = timm.create_model(name, pretrained=True, num_classes=0)
        except Exception:  # timm passes on whatever its hub client or torch raises
            rows.append({"network": title, "note": "not run: its weights could not be fetched"})
            continue
        accuracies = {
            x: _accuracy(setup, _features(setup, network, draw)) for x, draw in _PICTURES.items()
        }
        rows.append({"network": title, **accuracies})
    return Findings(rows=rows, plots=[bars(rows, "network", *_PICTURES)])


@torch.no_grad()
def _features(setup: Setup, network: Any, draw: Callable[[Grey], Grey]) -> Array:
    device, samples = setup.device, setup.samples
    network.eval().to(device, memory_format=memory_format(device))
    mean, deviation = (
        torch.tensor(network.pretrained_cfg[x]).view(1, 3, 1, 1) for x in ("mean", "std")
    )
    parts = []
    for start in track(range(0, len(samples), 16), "Running the network"):
        images = (
            as_batch([draw(s.square()) for s in samples[start : start + 16]]) - mean
        ) / deviation
        with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
            parts.append(
                network(images.to(device, memory_format=memory_format(device))).float().cpu()
            )
    return torch.cat(parts).numpy()


def _accuracy(setup: Setup, features: Array) -> float:
    by_sample = dict(zip(setup.samples, features, strict=True))
    right = 0
    for training, test in setup.folds():
        model = make_pipeline(StandardScaler(), LogisticRegression(alpha=10, max_iter=500))
        model.fit(np.array([by_sample[s] for s in training]), [s.label for s in training])
        called = model.predict(np.array([by_sample[s] for s in test]))
        right += sum(call == sample.label for call, sample in zip(called, test, strict=True))
    return right / len(setup.samples)
