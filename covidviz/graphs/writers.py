"""A graph as GraphML."""

import numpy as np

from covidviz.graphs.pixel_graph import EdgeGraph

_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="x" for="node" attr.name="x" attr.type="int"/>
<key id="y" for="node" attr.name="y" attr.type="int"/>
<key id="z" for="node" attr.name="feature" attr.type="float"/>
<graph edgedefault="undirected">"""


def graphml(found: EdgeGraph) -> str:
    """Nodes carry their pixel's column `x`, its row `y` and their z-scored `feature`."""
    rows, columns = np.nonzero(found.graph.nodes)
    nodes = (
        f'<node id="n{number}"><data key="x">{x}</data><data key="y">{y}</data>'
        f'<data key="z">{feature:.5f}</data></node>'
        for number, (x, y, feature) in enumerate(zip(columns, rows, found.features, strict=True))
    )
    edges = (f'<edge source="n{a}" target="n{b}"/>' for a, b in found.graph.links().T.tolist())
    return "\n".join([_HEAD, *nodes, *edges, "</graph>", "</graphml>", ""])
