"""One pass of the shipped GraphCovidNet, with everything in between kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from covidviz.graphs.pixel_graph import EdgeGraph
from covidviz.lessons.edges import adjacency_matrix
from covidviz.metrics.figures import Array
from covidviz.models.graphcovidnet import GraphCovidNet
from covidviz.scans.scan import Floats


@dataclass(frozen=True, eq=False)
class Passage:
    """A graph, its nodes' states at every layer, and the answer."""

    found: EdgeGraph
    states: list[Floats]  # (nodes, width), before the first layer and after each
    probabilities: dict[str, float]

    def neighbours(self, node: int) -> Array:
        """The numbers of the nodes that are linked to one."""
        graph = self.found.graph
        return graph.neighbours[graph.starts[node] : graph.starts[node + 1]]

    def hops(self, node: int) -> Array:
        """For every node, after how many layers its feature reaches `node`; or one too many."""
        links, never = adjacency_matrix(self.found.graph), len(self.states)
        hops = np.where(np.arange(links.shape[0]) == node, 0, never)
        for layer in range(1, never):
            hops[(links @ (hops < layer) > 0) & (hops == never)] = layer
        return hops

    def summands(self, node: int, layer: int) -> Floats:
        """What layer 1, 2 or 3 adds up for a node: its own row, then its neighbours'."""
        return self.states[layer - 1][[node, *self.neighbours(node)]]

    def colours(self, layer: int) -> Floats:
        """Each node's embedding along the axis on which the nodes differ most."""
        centred = self.states[layer] - self.states[layer].mean(0)
        return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]


@torch.inference_mode()
def pass_through(network: GraphCovidNet, found: EdgeGraph) -> Passage:
    """Run the network on any graph, such as one made with the learner's kernel."""
    features = torch.from_numpy(found.features)[:, None]
    stacked = replace(found.graph, nodes=found.graph.nodes[None])
    states = [state.numpy() for state in network.node_states(stacked, features)]
    probabilities = network.log_probabilities(network.classify(stacked, features).scores)[0].exp()
    return Passage(
        found, states, dict(zip(network.spec.labels, probabilities.tolist(), strict=True))
    )


def aggregates(neighbours: Sequence[float]) -> dict[str, float]:
    """Three ways to make one number of a node's neighbours."""
    return {
        "sum": sum(neighbours),
        "mean": sum(neighbours) / len(neighbours),
        "max": max(neighbours),
    }
