"""The plain way to do each job. Tests and benchmarks set the fast paths against these."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage, sparse
from skimage.graph import pixel_graph
from torch import Tensor, nn

from benchmarks.geometric import GINConv, global_mean_pool
from covidviz.scans.scan import Floats, Grey


def plain_graph(pixels: Grey) -> tuple[Grey, sparse.csr_matrix, Floats]:
    """The edge map, adjacency and features, from SciPy and scikit-image."""
    values = pixels.astype(np.float32)
    magnitude = np.hypot(ndimage.prewitt(values, 0), ndimage.prewitt(values, 1))
    edges = np.pad(magnitude[1:-1, 1:-1].round().clip(0, 255).astype(np.uint8), 1)
    nodes = edges >= 128
    adjacency, _ = pixel_graph(nodes, connectivity=2)
    strengths = edges[nodes].astype(np.float32)
    return edges, adjacency, (strengths - strengths.mean()) / (strengths.std() or 1)


class PlainGraphCovidNet(nn.Module):
    """The paper's network with stock layers on `edge_index`. Its weights are named as ours are."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            GINConv(nn.Sequential(nn.Linear(inputs, 32), nn.ReLU(), nn.Linear(32, 32)))
            for inputs in (1, 32, 32)
        )
        self.norms = nn.ModuleList([nn.LayerNorm(32), nn.LayerNorm(32)])
        self.head = nn.Sequential(nn.Linear(32, 32), nn.Dropout(0.5), nn.Linear(32, classes))

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        for number, layer in enumerate(self.layers):
            x = F.dropout(layer(x, edge_index).relu(), 0.5, self.training)
            x = self.norms[number](x) if number < 2 else x
        batch = torch.zeros(len(x), dtype=torch.long, device=x.device)
        return self.head(global_mean_pool(x, batch)).log_softmax(1)
