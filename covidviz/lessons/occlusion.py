"""A heat map made by covering up a picture bit by bit. It is sharper than a small AlexNet's own."""

import numpy as np
import torch

from covidviz.models.network import Classifier, as_batch
from covidviz.scans.scan import Floats, Grey

_STEPS = 12  # across the picture. Each cover is two steps wide


@torch.inference_mode()
def occlusion_map(network: Classifier, image: Grey, cover: Grey, label: str) -> Floats:
    """How far the odds of `label` fall with `cover` over each place. Its peak is their chance."""
    step = len(image) // _STEPS
    spans = [slice(max(0, (n - 1) * step), (n + 1) * step) for n in range(_STEPS + 1)]
    places = np.zeros((len(spans), len(spans), *image.shape), bool)
    for row, down in enumerate(spans):
        for column, across in enumerate(spans):
            places[row, column, down, across] = True
    places = places.reshape(-1, *image.shape)
    batch = as_batch([image, *np.where(places, cover, image)])
    answers = torch.cat([network(part) for part in batch.split(32)])
    is_label = torch.tensor([x == label for x in network.spec.labels])
    log_odds = answers[:, is_label][:, 0] - answers[:, ~is_label].logsumexp(1)
    falls = (log_odds[0] - log_odds[1:]).relu().numpy()
    heat = np.tensordot(falls, places.astype(np.float32), 1)
    return heat * np.float32(log_odds[0].sigmoid().item() / (heat.max() or 1))
