"""Graph isomorphism layers on pixel graphs."""

import warnings
from concurrent.futures import Executor
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from covidviz.graphs.pixel_graph import PixelGraph
from covidviz.models.network import Classifier
from covidviz.scans.scan import Grey

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")

_BEING_BUILT = WeakIdKeyDictionary()  # by batch of images, the future of its graphs


class GraphClassifier(Classifier):
    """A classifier that builds a graph from each image, inside its forward pass."""

    mixed_precision = False  # sparse products gain nothing from it
    devices = ("cuda", "cpu")  # MPS has no sparse product
    head: nn.Sequential

    def class_layer(self) -> nn.Module:
        return self.head[-1]

    def build_inputs(self, pixels: Grey) -> Any:
        """All of a forward pass that NumPy does. It draws no random numbers."""
        raise NotImplementedError

    def build_ahead(self, images: Tensor, workers: Executor) -> None:
        """Start on the graphs of a later batch, so that a GPU need not wait for them."""
        _BEING_BUILT[images] = workers.submit(self.build_inputs, as_pixels(images))

    def inputs_for(self, images: Tensor) -> Any:
        """What `build_inputs` gives, built now unless it was built ahead."""
        ahead = _BEING_BUILT.pop(images, None)
        return ahead.result() if ahead else self.build_inputs(as_pixels(images))


def as_pixels(images: Tensor) -> Grey:
    """A network's input as (batch, height, width) grey levels, to build graphs from."""
    return (images[:, 0] * 255).round().byte().cpu().numpy()


def adjacency(graph: PixelGraph, device: torch.device) -> Tensor:
    """The links as a sparse (nodes, nodes) matrix of ones."""
    return torch.sparse_csr_tensor(
        torch.from_numpy(graph.starts).to(device),
        torch.from_numpy(graph.neighbours).to(device),
        torch.ones(graph.directed_edge_count, device=device),
        (graph.node_count, graph.node_count),
        device=device,
        check_invariants=False,
    )


def graph_numbers(graph: PixelGraph, device: torch.device) -> Tensor:
    """For each node, the image of the batch that it came from."""
    return torch.from_numpy(np.repeat(np.arange(len(graph.nodes)), graph.sizes)).to(device)


def graph_means(graph: PixelGraph, nodes: Tensor) -> Tensor:
    """(batch, channels), with zeros for an empty graph. Several times faster than a scatter."""
    return torch.stack([part.sum(0) / max(1, len(part)) for part in nodes.split(graph.sizes)])


class _NeighbourhoodSum(torch.autograd.Function):
    """x + A @ x. Links go both ways, so A is symmetric and the gradient needs no transpose."""

    @staticmethod
    def forward(context: Any, links: Tensor, features: Tensor) -> Tensor:
        context.links = links
        return features.clone().addmm_(links, features)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        gradient = gradients[0].contiguous()
        return None, gradient.clone().addmm_(context.links, gradient)


class PixelGINConv(nn.Module):
    """x_i' = MLP(x_i + sum of x_j over the neighbours j), given a sparse `adjacency`.

    It is PyTorch Geometric's `GINConv` with an `eps` of 0, and stores its weights as that does.
    """

    def __init__(self, perceptron: nn.Module) -> None:
        super().__init__()
        self.nn = perceptron
        self.register_buffer("eps", torch.zeros(1))

    def forward(self, x: Tensor, links: Tensor) -> Tensor:
        """From (nodes, inputs) to (nodes, outputs)."""
        return self.nn(_NeighbourhoodSum.apply(links, x))
