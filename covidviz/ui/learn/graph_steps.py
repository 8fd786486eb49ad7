"""Steps 1 to 3: pixels, edges, nodes and the graph."""

from functools import partial

import numpy as np
import streamlit as st

from covidviz.graphs.edges import prewitt_responses
from covidviz.graphs.pixel_graph import PAPER_THRESHOLD, edge_graph
from covidviz.graphs.writers import graphml
from covidviz.lessons import edges
from covidviz.metrics.figures import Array
from covidviz.plots.curves import histogram
from covidviz.plots.lessons import adjacency_picture, close_up, nodes_on_scan, signed_picture
from covidviz.scans.pictures import as_png
from covidviz.ui.charts import show_chart, show_lightbox, show_picture
from covidviz.ui.learn.subject import Subject, pick_pixel


def _matrix(values: Array) -> str:
    rows = r"\\".join("&".join(map(str, row)) for row in values)
    return rf"\begin{{bmatrix}}{rows}\end{{bmatrix}}"


def pixels_to_edges(subject: Subject) -> None:
    st.write(
        "An edge is a place where brightness changes fast. The Prewitt filter takes the left "
        "column from the right one, and the top row from the bottom one, around every pixel. "
        "**Click a pixel** to see its sums."
    )
    _one_pixel(subject)
    across, down = prewitt_responses(subject.square)
    responses = {
        "Across: orange rises, blue falls": signed_picture(across),
        "Downwards": signed_picture(down),
    }
    filters = edges.other_filters(subject.square)
    pictures = responses | {"Prewitt: their magnitude": filters.pop("Prewitt")} | filters
    for column, (caption, pixels) in zip(st.columns(len(pictures)), pictures.items(), strict=True):
        with column:
            show_picture(pixels, caption)
    st.caption(
        "Sobel counts the middle row twice, so it answers more strongly, to noise too. Canny keeps "
        "thin lines that are either on or off, which leaves a node no strength to carry."
    )
    st.download_button(
        "Edge map (PNG)",
        partial(as_png, subject.found.edges),
        "edges.png",
        on_click="ignore",
        icon=":material/download:",
    )


@st.fragment
def _one_pixel(subject: Subject) -> None:
    left, right = st.columns([2, 3], gap="large", vertical_alignment="center")
    with left:
        pick_pixel(
            subject, subject.square, np.ones(subject.square.shape, bool), reach=1, key="pixel"
        )
    x, y = subject.pixel
    sums = edges.pixel_sums(subject.square, x, y)
    with right:
        st.caption(
            f"The 3 x 3 pixels around x {x}, y {y}, each times its kernel's number, added up:"
        )
        for name, kernel, total in zip(
            "xy", edges.kernels(), (sums.across, sums.down), strict=True
        ):
            st.latex(
                rf"G_{name} = \sum {_matrix(sums.values)} \odot {_matrix(kernel)} = "
                rf"\mathbf{{{total}}}"
            )
        st.latex(
            rf"\text{{edge}} = \min\left(255, \sqrt{{({sums.across})^2 + ({sums.down})^2}}\right) "
            rf"= \mathbf{{{sums.edge}}}"
        )


@st.fragment
def edges_to_nodes(subject: Subject) -> None:
    st.write(
        "Every pixel whose edge is strong enough becomes a node, and all the rest is thrown away. "
        "The paper cuts at 128. **Move the threshold**, and see how little of the lungs' inside "
        "is left."
    )
    left, right = st.columns([2, 3], gap="large")
    with right:
        threshold = st.slider("Threshold", 1, 255, PAPER_THRESHOLD)
        found = edge_graph(subject.square, threshold=threshold)
        facts = edges.graph_facts(found)
        strengths, degrees = st.columns([3, 2])
        with strengths:
            counts = np.bincount(found.edges.ravel(), minlength=256)
            figure = histogram(counts, "edge strength", "pixels", chosen_from=threshold)
            show_chart(figure.update_yaxes(type="log", dtick=1), "strengths")
        with degrees:
            show_chart(histogram(facts.degrees, "neighbours", "nodes"), "degrees")
        with st.container(horizontal=True):
            st.metric("Nodes", f"{found.graph.node_count:,}")
            st.metric("Edges", f"{found.graph.directed_edge_count // 2:,}")
            st.metric("Components", f"{facts.components:,}")
            st.metric("Graph", f"{facts.bytes / 1000:,.0f} kB")
            st.metric("Whole image", f"{subject.square.nbytes / 1000:,.0f} kB")
        st.latex(
            rf"V = \{{\, p : \text{{edge}}(p) \ge {threshold} \,\}}, \quad |V| = "
            rf"{found.graph.node_count}"
        )
    with left, st.container(key="pixels"):
        show_picture(nodes_on_scan(subject.square, found.graph.nodes), "Nodes in yellow")


@st.fragment
def nodes_to_graph(subject: Subject) -> None:
    st.write(
        "Nodes that touch, even at a corner, are linked. Each carries one number: its edge "
        "strength, z-scored over the whole graph. The adjacency matrix says the same as the "
        "drawing. **Click a node** to look there."
    )
    found = subject.found
    if not found.graph.node_count:
        st.info("This picture has no edge strong enough for a node. Choose another.")
        return
    whole, near, matrix = st.columns(3)
    with whole:
        pick_pixel(
            subject,
            nodes_on_scan(subject.square, found.graph.nodes),
            found.graph.nodes,
            reach=3,
            key="patch",
        )
    x, y = subject.pixel
    graph, features, _ = edges.patch(found, x, y, 3)
    with near:
        texts = [f"<b>{number}</b><br>{value:.1f}" for number, value in enumerate(features, 1)]
        show_lightbox(close_up(graph, features, texts, (x, y, 3)), "close-up")
        st.caption("Each node's number, and its feature below")
    with matrix:
        show_chart(adjacency_picture(edges.adjacency_matrix(graph).toarray()), "adjacency")
        st.caption("A filled cell: those two nodes are linked")
    if found.graph.nodes[y, x]:
        strengths = found.edges[found.graph.nodes]
        z = found.features[np.count_nonzero(found.graph.nodes.ravel()[: y * len(found.edges) + x])]
        st.latex(
            rf"z_\text{{middle node}} = "
            rf"\frac{{\text{{edge}} - \text{{mean}}}}{{\text{{deviation}}}} = "
            rf"\frac{{{found.edges[y, x]} - {strengths.mean():.1f}}}{{{strengths.std():.1f}}} = "
            rf"\mathbf{{{z:.2f}}}"
        )
    st.download_button(
        "Graph (GraphML)",
        partial(graphml, found),
        "graph.graphml",
        on_click="ignore",
        icon=":material/download:",
    )
