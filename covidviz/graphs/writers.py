"""A graph as GraphML."""

import io

import networkx as nx
import numpy as np

from covidviz.graphs.pixel_graph import EdgeGraph


def graphml(found: EdgeGraph) -> str:
    """Nodes carry their pixel's column `x`, its row `y` and their z-scored `feature`."""
    places = zip(np.argwhere(found.graph.nodes).tolist(), found.features.tolist(), strict=True)
    graph = nx.Graph()
    graph.add_nodes_from(
        (f"n{number}", {"x": x, "y": y, "feature": round(feature, 5)})
        for number, ((y, x), feature) in enumerate(places)
    )
    graph.add_edges_from((f"n{a}", f"n{b}") for a, b in found.graph.links().T.tolist())
    content = io.BytesIO()
    nx.write_graphml(graph, content, named_key_ids=True, prettyprint=False)
    return content.getvalue().decode()
