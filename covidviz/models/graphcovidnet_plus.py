"""A graph isomorphism network on the lungs' Prewitt graph that works without the label leak."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from covidviz.graphs.edges import prewitt_responses
from covidviz.graphs.pixel_graph import PixelGraph, link_neighbours
from covidviz.models.gin import GraphClassifier, PixelGINConv, adjacency, graph_means
from covidviz.models.network import Trace
from covidviz.models.presets import QUICK, THOROUGH, lung_view
from covidviz.models.spec import Spec
from covidviz.scans.scan import Floats, Grey, Mask

_WIDTHS = (32, 48, 64, 96, 128)
_PATCH = 5
_FEATURES = _PATCH**2 + 6
_OUTLINE = np.ones((7, 7), np.uint8)
_PRESET = lung_view(128, node_share=0.5) | {"learning_rate": 3e-3}


class _NodeNorm(nn.Module):
    """Batch norm over the nodes. Fewer than two have no spread, and take the running one."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.module = nn.BatchNorm1d(width)

    def forward(self, nodes: Tensor) -> Tensor:
        norm = self.module
        if len(nodes) > 1:
            return norm(nodes)
        return F.batch_norm(nodes, norm.running_mean, norm.running_var, norm.weight, norm.bias)


def _dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, outputs, bias=False),
        _NodeNorm(outputs),
        nn.ReLU(inplace=True),
    )


class GraphCovidNetPlus(GraphClassifier):
    """Five GIN layers. Before each, the nodes in every 2 x 2 cell merge into one.

    The paper's three layers see 7 pixels around a node. Merging lets the last one here see a lobe.
    """

    presets = {
        "quick": QUICK | _PRESET | {"draws": 400},
        "thorough": THOROUGH | _PRESET | {"draws": 4000, "epochs": 20},
    }

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.stem = _dense(_FEATURES, _WIDTHS[0])
        self.layers = nn.ModuleList(
            PixelGINConv(nn.Sequential(_dense(inputs, outputs), _dense(outputs, outputs)))
            for inputs, outputs in zip((_WIDTHS[0], *_WIDTHS), _WIDTHS, strict=False)
        )
        # A sum over 9 nodes blurs, so each node also keeps a path of its own.
        self.skips = nn.ModuleList(
            nn.Linear(inputs, outputs, bias=False)
            for inputs, outputs in zip((_WIDTHS[0], *_WIDTHS), _WIDTHS, strict=False)
        )
        self.head = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(sum(_WIDTHS[2:]), 64),
            nn.ReLU(),
            nn.Linear(64, len(spec.labels)),
        )

    def nodes(self, pixels: Grey) -> tuple[Mask, Floats]:
        """Which pixels of (batch, size, size) lung views are nodes, and their 31 features."""
        found = [_describe(image, self.spec.input.node_share) for image in pixels]
        return np.stack([nodes for nodes, _ in found]), np.concatenate([x for _, x in found])

    def build_inputs(self, pixels: Grey) -> tuple[Floats, list[tuple[PixelGraph, NDArray]]]:
        """The pixels' features, then each layer's graph and the nodes that merge into it."""
        (cells, features), levels = self.nodes(pixels), []
        for _ in self.layers:
            cells, parents = merge_cells(cells)
            levels.append((link_neighbours(cells), parents))
        return features, levels

    def trace(self, images: Tensor) -> Trace:
        features, levels = self.inputs_for(images)
        nodes = self.stem(torch.from_numpy(features).to(images.device))
        readouts = []
        for depth, (layer, skip) in enumerate(zip(self.layers, self.skips, strict=True)):
            graph, parents = levels[depth]
            into = torch.from_numpy(parents).to(images.device)[:, None].expand_as(nodes)
            merged = nodes.new_zeros(graph.node_count, nodes.shape[1])
            nodes = merged.scatter_reduce(0, into, nodes, "amax")  # no value is below a ReLU's 0
            nodes = (layer(nodes, adjacency(graph, images.device)) + skip(nodes)).relu()
            if depth == 2:
                traced = nodes, graph.nodes
            if depth >= 2:
                readouts.append(graph_means(graph, nodes))
        return Trace(self.head(torch.cat(readouts, 1)), *traced)


def merge_cells(nodes: Mask) -> tuple[Mask, NDArray[np.int64]]:
    """The grid at half the size, and for each node the number of the node that it merges into."""
    merged = nodes[:, ::2, ::2] | nodes[:, 1::2, ::2] | nodes[:, ::2, 1::2] | nodes[:, 1::2, 1::2]
    numbers = (merged.cumsum() - 1).reshape(merged.shape)
    return merged, numbers.repeat(2, 1).repeat(2, 2)[nodes]


def _describe(image: Grey, share: float) -> tuple[Mask, Floats]:
    """The strongest `share` of edge pixels, with brightness, edge, position and patch for each."""
    across, down = prewitt_responses(image)
    strength = np.sqrt(across**2 + down**2)  # OpenCV's last bit varies from call to call
    # The outline would be the strongest edge of all, and it shows the lung finder, not the lung.
    shown = cv2.morphologyEx((image > 0).view(np.uint8), cv2.MORPH_CLOSE, _OUTLINE)
    inside = cv2.erode(shown, _OUTLINE[:5, :5], borderValue=(0,)) > 0
    cut = np.quantile(strength[inside], 1 - share) if inside.any() else 0
    nodes = inside & (strength >= max(cut, 1))

    size = len(image)
    positions = np.flatnonzero(nodes)
    reach = np.arange(_PATCH) - _PATCH // 2
    brightness = image.ravel().astype(np.float32) / 255
    patches = brightness.take(positions[:, None] + (reach[:, None] * size + reach).ravel())
    level = patches.mean(1)
    rows, columns = np.divmod(positions, size)
    features = np.empty((len(positions), _FEATURES), np.float32)
    features[:, 6:] = (patches - level[:, None]) * 12
    features[:, :6] = np.column_stack(
        [
            level * 4 - 2,
            np.log1p(strength[nodes]) - 4,
            across[nodes] / strength[nodes],
            down[nodes] / strength[nodes],
            rows * 2 / size - 1,
            np.abs(columns * 4 / size - 2) - 1,  # from the midline, the same for both lungs
        ]
    )
    return nodes, features
