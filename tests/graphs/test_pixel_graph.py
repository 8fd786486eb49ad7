import csv

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from benchmarks.plain import plain_graph
from covidviz.graphs.edges import edge_map
from covidviz.graphs.pixel_graph import edge_graph, link_neighbours
from covidviz.graphs.writers import graphml
from covidviz.scans.loader import load_scan


def test_the_papers_code_gives_the_same_values(data):
    with (data / "graph-reference" / "expected.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 6
    for row in rows:
        found = edge_graph(load_scan(data / "graph-reference" / row.pop("path")).pixels)
        counts = [found.graph.node_count, found.graph.directed_edge_count, found.edges.sum()]
        ours = [*counts, found.features.min(), found.features.max()]
        assert ours == pytest.approx([float(value) for value in row.values()], abs=1e-4, rel=0)


def test_scipy_and_scikit_image_give_the_same_graph(ct):
    found = edge_graph(ct.pixels)
    edges, adjacency, features = plain_graph(ct.pixels)
    assert np.array_equal(found.edges, edges)
    assert np.array_equal(found.graph.edge_index(), adjacency.sorted_indices().nonzero())
    assert np.allclose(found.features, features)


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=14)))
def test_links_are_exactly_the_touching_pairs_of_strong_pixels(pixels):
    found = edge_graph(pixels)
    places = np.argwhere(edge_map(pixels) >= 128)
    touching = np.abs(places[:, None] - places).max(2, initial=0) == 1
    assert np.array_equal(found.graph.edge_index(), touching.nonzero())
    assert len(found.features) == len(places) and np.isfinite(found.features).all()


def test_equal_strengths_give_zero_features():
    step = np.zeros((10, 10), np.uint8)
    step[:, 5:] = 255
    assert edge_graph(step).features.tolist() == [0] * 16


def test_stacked_images_share_no_link():
    assert link_neighbours(np.ones((2, 1, 2), bool)).links().T.tolist() == [[0, 1], [2, 3]]


def test_graphml_holds_every_node_and_link(film):
    found = edge_graph(film.pixels[::4, ::4].copy())
    graph = nx.parse_graphml(graphml(found))
    nodes = list(graph.nodes.values())
    assert [[x["y"], x["x"]] for x in nodes] == np.argwhere(found.graph.nodes).tolist() != []
    assert np.allclose([x["feature"] for x in nodes], found.features, atol=1e-5)
    assert graph.number_of_edges() == found.graph.directed_edge_count // 2


@pytest.mark.parametrize("height", [256, 257, 258, 259, 700])
def test_a_large_image_shows_no_seams(height):
    pixels = np.random.default_rng(0).integers(100, size=(height, 512), dtype=np.uint8)
    assert (edge_graph(pixels).edges == plain_graph(pixels)[0]).all()
