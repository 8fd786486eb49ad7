"""GraphCovidNet (Saha et al. 2021), without its label leak."""

import numpy as np
import torch
from torch import Tensor, nn

from covidviz.graphs.edges import edge_map
from covidviz.graphs.pixel_graph import PixelGraph, link_neighbours, z_score
from covidviz.models.gin import GraphClassifier, PixelGINConv, adjacency, graph_means
from covidviz.models.network import Trace
from covidviz.models.presets import PAPER
from covidviz.models.spec import Spec
from covidviz.scans.scan import Floats, Grey

_WIDTH = 32
_KEPT_BY_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * np.float32(2)


class GraphCovidNet(GraphClassifier):
    """Three GIN layers on the Prewitt graph, a mean over nodes, and two linear layers.

    The paper also gives every node its image's class. Here the graph is built inside the network,
    from pixels alone, so a label has no way in.
    """

    has_edge_threshold = True
    presets = {
        "quick": {"draws": 400, "batch_size": 8},
        "thorough": {"draws": 3000, "epochs": 20, "batch_size": 16},
        "paper": PAPER | {"balance": False, "batch_size": 1},
    }

    def __init__(self, spec: Spec, features: int = 1) -> None:
        super().__init__(spec)
        self.layers = nn.ModuleList(
            PixelGINConv(
                nn.Sequential(nn.Linear(inputs, _WIDTH), nn.ReLU(True), nn.Linear(_WIDTH, _WIDTH))
            )
            for inputs in (features, _WIDTH, _WIDTH)
        )
        self.norms = nn.ModuleList([nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH), nn.Identity()])
        self.head = nn.Sequential(
            nn.Linear(_WIDTH, _WIDTH), nn.Dropout(0.5), nn.Linear(_WIDTH, len(spec.labels))
        )

    def build_inputs(self, pixels: Grey) -> tuple[PixelGraph, Floats]:
        """The graphs of (batch, height, width) pixels, and their (nodes, 1) features."""
        edges = np.stack([edge_map(image) for image in pixels])
        nodes = edges >= self.spec.input.edge_threshold
        features = [z_score(image[kept]) for image, kept in zip(edges, nodes, strict=True)]
        return link_neighbours(nodes), np.concatenate(features)[:, None]

    def trace(self, images: Tensor) -> Trace:
        graph, features = self.inputs_for(images)
        return self.classify(graph, torch.from_numpy(features).to(images.device))

    def node_states(self, graph: PixelGraph, features: Tensor) -> list[Tensor]:
        """The features, then the (nodes, 32) output of each layer."""
        links = adjacency(graph, features.device)
        states = [features]
        for layer, norm in zip(self.layers, self.norms, strict=True):
            states.append(norm(self._drop_half(layer(states[-1], links)).relu_()))
        return states

    def classify(self, graph: PixelGraph, features: Tensor) -> Trace:
        """From ready graphs and their (nodes, features)."""
        nodes = self.node_states(graph, features)[-1]
        return Trace(self.head(graph_means(graph, nodes)), nodes, graph.nodes)

    def _drop_half(self, nodes: Tensor) -> Tensor:
        """Dropout of 0.5. On the CPU, one random bit per value is far cheaper than a float."""
        if not self.training or nodes.device.type != "cpu":
            return nn.functional.dropout(nodes, 0.5, self.training)
        words = torch.empty(len(nodes) // 2 + 1, dtype=torch.int64).random_(-(2**63), None)
        random_bytes = words.numpy().view(np.uint8)[: nodes.numel() // 8]
        kept = torch.from_numpy(_KEPT_BY_BYTE.take(random_bytes, axis=0))
        return nodes.mul_(kept.view(nodes.shape))
