"""From pixels to edges, nodes and a graph, in the detail that a lesson shows."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from covidviz.graphs.edges import edge_map, prewitt_responses
from covidviz.graphs.pixel_graph import EdgeGraph, PixelGraph, link_neighbours
from covidviz.metrics.figures import Array
from covidviz.scans.scan import Floats, Grey


def kernels() -> tuple[Array, Array]:
    """The two 3 x 3 kernels, read off the filter's response to a single bright pixel."""
    dot = np.zeros((7, 7), np.uint8)
    dot[3, 3] = 1
    across, down = (response[4:1:-1, 4:1:-1].astype(int) for response in prewitt_responses(dot))
    return across, down


@dataclass(frozen=True)
class PixelSums:
    values: Grey  # 3 x 3
    across: int
    down: int
    edge: int


def pixel_sums(square: Grey, x: int, y: int) -> PixelSums:
    across, down = (int(response[y, x]) for response in prewitt_responses(square))
    return PixelSums(
        square[y - 1 : y + 2, x - 1 : x + 2], across, down, int(edge_map(square)[y, x])
    )


def other_filters(square: Grey) -> dict[str, Grey]:
    sobel = cv2.magnitude(cv2.Sobel(square, cv2.CV_32F, 1, 0), cv2.Sobel(square, cv2.CV_32F, 0, 1))
    return {
        "Prewitt": edge_map(square),
        "Sobel": np.asarray(cv2.convertScaleAbs(sobel)),
        "Canny": np.asarray(cv2.Canny(square, 100, 200)),
    }


def adjacency_matrix(graph: PixelGraph) -> csr_array:
    ones = np.ones(graph.directed_edge_count, np.int8)
    return csr_array((ones, graph.neighbours, graph.starts), shape=(graph.node_count,) * 2)


@dataclass(frozen=True)
class GraphFacts:
    components: int
    degrees: Array  # how many nodes have 0, 1, ... 8 neighbours
    bytes: int  # of the features and the sparse adjacency, as the model holds them


def graph_facts(found: EdgeGraph) -> GraphFacts:
    graph = found.graph
    components = (
        connected_components(adjacency_matrix(graph), directed=False)[0] if graph.node_count else 0
    )
    size = found.features.nbytes + graph.starts.nbytes + graph.neighbours.nbytes
    return GraphFacts(components, np.bincount(np.diff(graph.starts), minlength=9), size)


def busiest_pixel(found: EdgeGraph) -> tuple[int, int]:
    """x and y of a node with several neighbours, near the middle: a good place to start looking."""
    rows, columns = np.nonzero(found.graph.nodes)
    middle = len(found.edges) // 2
    if not len(rows):
        return middle, middle
    oddness = np.abs(np.diff(found.graph.starts) - 4) * 30 + np.hypot(
        rows - middle, columns - middle
    )
    return int(columns[oddness.argmin()]), int(rows[oddness.argmin()])


def patch(found: EdgeGraph, x: int, y: int, reach: int) -> tuple[PixelGraph, Floats, Array]:
    """The graph within `reach` of a pixel, its nodes' features and their numbers in the whole."""
    window = np.zeros_like(found.graph.nodes)
    window[max(0, y - reach) : y + reach + 1, max(0, x - reach) : x + reach + 1] = True
    numbers = np.flatnonzero(window[found.graph.nodes])
    return link_neighbours(found.graph.nodes & window), found.features[numbers], numbers
