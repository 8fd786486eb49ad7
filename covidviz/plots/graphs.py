"""The colours of nodes, and the lines of links."""

import numpy as np

from covidviz.graphs.pixel_graph import PixelGraph
from covidviz.scans.scan import Floats

# From teal to yellow: bright enough throughout to stand on black.
NODE_COLOURS = [[0, "#2b7fd0"], [0.5, "#35c4b5"], [1, "#fde725"]]


def link_lines(graph: PixelGraph) -> dict[str, Floats]:
    """`x` and `y` of all links as one line with gaps, which draws far faster than a trace each."""
    *_, rows, columns = np.nonzero(graph.nodes)
    ends = graph.links().T
    lines = {"x": columns, "y": rows}
    gaps = np.full((len(ends), 1), np.nan)
    return {
        axis: np.hstack([at[ends], gaps]).astype(np.float32).ravel() for axis, at in lines.items()
    }
