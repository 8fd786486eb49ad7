"""Graphs whose nodes are pixels, each linked to its 8 neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from covidviz.graphs.edges import edge_map
from covidviz.scans.scan import Floats, Grey, Mask

PAPER_THRESHOLD = 128
Indices = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class PixelGraph:
    """Nodes in reading order, with links in both directions as compressed sparse rows.

    Node `i` is linked to `neighbours[starts[i]:starts[i + 1]]`.
    """

    nodes: Mask  # (..., height, width): a stack of images gives graphs that share no link
    starts: Indices
    neighbours: Indices

    @property
    def node_count(self) -> int:
        """Of all the images together."""
        return len(self.starts) - 1

    @property
    def sizes(self) -> list[int]:
        """The node count of each image of a (batch, height, width) stack."""
        return np.count_nonzero(self.nodes, axis=(1, 2)).tolist()

    @property
    def directed_edge_count(self) -> int:
        """Each link counts twice, once each way."""
        return len(self.neighbours)

    def edge_index(self) -> Indices:
        """(2, directed edges), as PyTorch Geometric lists links."""
        sources = np.repeat(np.arange(self.node_count, dtype=np.int32), np.diff(self.starts))
        return np.stack([sources, self.neighbours])

    def links(self) -> Indices:
        """(2, edges), with each link once."""
        both_ways = self.edge_index()
        return both_ways[:, both_ways[0] < both_ways[1]]


def link_neighbours(nodes: Mask) -> PixelGraph:
    """The graph in which marked pixels are linked where they touch, even at a corner."""
    # An empty frame keeps a look-up from wrapping into the next row or the next image.
    framed = np.zeros((*nodes.shape[:-2], nodes.shape[-2] + 2, nodes.shape[-1] + 2), bool)
    framed[..., 1:-1, 1:-1] = nodes
    width = framed.shape[-1]
    positions = np.flatnonzero(framed)
    numbers = np.zeros(framed.size, np.int32)  # from 1, so that 0 means no node
    numbers[positions] = np.arange(1, len(positions) + 1, dtype=np.int32)

    steps = np.array([-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1])
    around = numbers.take(positions[:, None] + steps)
    linked = around > 0
    starts = np.zeros(len(positions) + 1, np.int32)
    # A node's eight flags fill one 64-bit word, so its degree is a count of bits.
    np.cumsum(np.bitwise_count(linked.view(np.uint64)).ravel(), out=starts[1:], dtype=np.int32)
    return PixelGraph(nodes, starts, around.compress(linked.ravel()) - 1)


def z_score(strengths: Grey) -> Floats:
    """One graph's edge strengths at mean 0 and deviation 1; zeros where all are equal."""
    values = strengths.astype(np.float32)
    if len(values) == 0:
        return values
    return (values - values.mean()) / (values.std() or np.float32(1))


@dataclass(frozen=True, eq=False)
class EdgeGraph:
    """The paper's graph of one image."""

    edges: Grey
    graph: PixelGraph
    features: Floats  # (nodes,)


def edge_graph(pixels: Grey, *, threshold: int = PAPER_THRESHOLD) -> EdgeGraph:
    """Every pixel whose Prewitt magnitude reaches `threshold` becomes a node."""
    return graph_of_edges(edge_map(pixels), threshold)


def graph_of_edges(edges: Grey, threshold: int) -> EdgeGraph:
    """The same graph, from any edge map."""
    nodes = edges >= threshold
    return EdgeGraph(edges, link_neighbours(nodes), z_score(edges[nodes]))
