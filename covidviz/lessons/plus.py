"""From the paper's graph to GraphCovidNet Plus's: where the nodes fall, and how they merge."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_dilation, binary_erosion

from covidviz.diagnosis.inspection import Inspection
from covidviz.graphs.pixel_graph import EdgeGraph
from covidviz.lessons.edges import nearest_node
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.graphcovidnet_plus import GraphCovidNetPlus, merge_cells
from covidviz.scans.scan import Floats, Grey, Mask

PLUS = "graphcovidnet-plus"
# A node's first features, in their order. The rest are the patch around it.
FEATURE_NAMES = (
    "brightness",
    "edge strength",
    "edge, across",
    "edge, downwards",
    "how far down",
    "how far from the midline",
)
_OUTLINE_PIXELS = 3
_AROUND = np.ones((3, 3), bool)


@dataclass(frozen=True, eq=False)
class Placement:
    """Where the paper's nodes lie."""

    inside: Mask  # the lungs without their outline
    nodes_inside: int
    strengths_inside: Grey


def placement(found: EdgeGraph, lungs: Mask) -> Placement:
    """How many of a graph's nodes lie inside the lungs, and the edges that are there."""
    inside = binary_erosion(lungs, _AROUND, _OUTLINE_PIXELS)
    return Placement(inside, int(found.graph.nodes[inside].sum()), found.edges[inside])


@dataclass(frozen=True, eq=False)
class Pyramid:
    """Plus's nodes on its lung view: the pixels, and then the cells that each layer works on."""

    view: Grey
    to_square: Floats  # as a `View` has it
    levels: list[Mask]
    features: Floats  # (nodes of the first level, features)

    def node(self, layer: int, x: int, y: int) -> tuple[int, int, int]:
        """Number, column and row of the layer's node nearest to a pixel of the view."""
        cell = 2**layer
        return nearest_node(self.levels[layer], (x + 0.5) / cell - 0.5, (y + 0.5) / cell - 0.5)

    def heard_by(self, layer: int, column: int, row: int) -> Mask:
        """The first level's nodes whose features have reached a node after this layer."""
        heard = np.zeros_like(self.levels[layer])
        heard[row, column] = True
        for level in range(layer, 0, -1):
            linked = binary_dilation(heard, _AROUND) & self.levels[level]
            heard = linked.repeat(2, 0).repeat(2, 1) & self.levels[level - 1]
        return heard


def pyramid(inspection: Inspection) -> Pyramid:
    """The nodes that the shipped Plus makes of a scan, at each of its layers."""
    network = find_checkpoint(PLUS, inspection.modality).network(GraphCovidNetPlus)
    view = inspection.view(network.spec.input)
    nodes, features = network.nodes(view.image[None])
    levels = [nodes]
    for _ in network.layers:
        levels.append(merge_cells(levels[-1])[0])
    return Pyramid(view.image, view.to_square, [level[0] for level in levels], features)
