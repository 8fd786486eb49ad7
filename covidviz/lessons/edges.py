"""From pixels to edges, nodes and a graph, in the detail that a lesson shows."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from covidviz.graphs.pixel_graph import EdgeGraph, PixelGraph, link_neighbours
from covidviz.metrics.figures import Array
from covidviz.scans.scan import Floats, Grey, Mask

Kernel = tuple[float, ...]  # nine numbers, row by row
PAPER_KERNEL = "Prewitt"
KERNELS: dict[str, Kernel] = {
    PAPER_KERNEL: (-1, 0, 1, -1, 0, 1, -1, 0, 1),
    "Sobel": (-1, 0, 1, -2, 0, 2, -1, 0, 1),
    "Scharr": (-3, 0, 3, -10, 0, 10, -3, 0, 3),
    "Laplacian": (0, 1, 0, 1, -4, 1, 0, 1, 0),
}


def directions(kernel: Kernel) -> list[Floats]:
    """The 3 x 3 kernel and, if that is another, the same with rows and columns swapped."""
    across = np.array(kernel, np.float32).reshape(3, 3)
    return [across] if np.array_equal(across, across.T) else [across, across.T.copy()]


def responses(square: Grey, kernel: Kernel) -> list[Floats]:
    """For each of the kernel's `directions`, the sum of products around every pixel."""
    return [np.asarray(cv2.filter2D(square, cv2.CV_32F, x)) for x in directions(kernel)]


def kernel_edges(square: Grey, kernel: Kernel) -> Grey:
    """As the paper's edge map is made, with any kernel."""
    magnitude = np.linalg.norm(responses(square, kernel), axis=0)
    return np.pad(np.rint(magnitude[1:-1, 1:-1]).clip(0, 255).astype(np.uint8), 1)


def adjacency_matrix(graph: PixelGraph) -> csr_array:
    """(nodes, nodes), with a 1 for each link."""
    ones = np.ones(graph.directed_edge_count, np.int8)
    return csr_array((ones, graph.neighbours, graph.starts), shape=(graph.node_count,) * 2)


@dataclass(frozen=True)
class GraphFacts:
    """How a graph hangs together, and how large it is."""

    components: int
    degrees: Array  # how many nodes have 0, 1, ... 8 neighbours
    bytes: int  # of the features and the sparse adjacency, as the model holds them


def graph_facts(found: EdgeGraph) -> GraphFacts:
    """Count its pieces, its degrees and its bytes."""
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
    near = cv2.boxFilter(found.graph.nodes.view(np.uint8), cv2.CV_32S, (7, 7), normalize=False)
    oddness = 30 * np.abs(np.diff(found.graph.starts) - 4) + 12 * np.abs(near[rows, columns] - 17)
    oddness = oddness + np.hypot(rows - middle, columns - middle)
    return int(columns[oddness.argmin()]), int(rows[oddness.argmin()])


def nearest_node(nodes: Mask, x: float, y: float) -> tuple[int, int, int]:
    """Its number, x and y. There must be a node."""
    rows, columns = np.nonzero(nodes)
    number = int(np.hypot(rows - y, columns - x).argmin())
    return number, int(columns[number]), int(rows[number])


def patch(found: EdgeGraph, x: int, y: int, reach: int) -> tuple[PixelGraph, Floats, Array]:
    """The graph within `reach` of a pixel, its nodes' features and their numbers in the whole."""
    window = np.zeros_like(found.graph.nodes)
    window[max(0, y - reach) : y + reach + 1, max(0, x - reach) : x + reach + 1] = True
    numbers = np.flatnonzero(window[found.graph.nodes])
    return link_neighbours(found.graph.nodes & window), found.features[numbers], numbers
