"""Steps 1 to 3: pixels, edges, nodes and the graph."""

from functools import partial

import cv2
import numpy as np
import streamlit as st

from covidviz.graphs.pixel_graph import PAPER_THRESHOLD
from covidviz.graphs.writers import graphml
from covidviz.lessons import edges
from covidviz.plots.curves import histogram
from covidviz.plots.lessons import adjacency_picture, close_up, nodes_on_scan, signed_picture
from covidviz.scans.pictures import as_png
from covidviz.ui.charts import show_lightbox, show_picture
from covidviz.ui.learn.boards import kernel_board, sketch
from covidviz.ui.learn.parts import bound, show_lesson_chart
from covidviz.ui.learn.subject import OWN_KERNEL, Subject, graph_choice

_REACH = 3
_KERNEL_REMARKS = {
    "Prewitt": "The paper's choice: the right column less the left one, and the bottom row less "
    "the top one.",
    "Sobel": "It counts the middle row twice, so the same threshold lets more through.",
    "Scharr": "It treats all directions nearly alike, and answers five times as strongly.",
    "Laplacian": "It measures a bend in brightness, not a slope, so it answers to lines and noise. "
    "Turned, it is the same, so there is one sum.",
    OWN_KERNEL: "If the nine numbers don't add up to 0, flat bright places pass for edges.",
}


def _choose_kernel() -> None:
    st.segmented_control(
        "Kernel",
        list(_KERNEL_REMARKS),
        required=True,
        label_visibility="collapsed",
        **bound(graph_choice(), "kernel_name"),
    )


def note_own_choice(consequence: str = "") -> None:
    """Where the graph is not the paper's: a reminder, and the way back."""
    if not (choice := graph_choice()).is_the_papers:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"This is your graph: {choice.kernel_name.replace(OWN_KERNEL, 'your own kernel')}, "
                f"cut at {choice.threshold}. {consequence}",
                width="content",
            )
            st.button("Back to the paper's", on_click=choice.reset)


def has_nodes(subject: Subject) -> bool:
    """If not, it says so."""
    if not subject.found.graph.node_count:
        st.info("No edge here is strong enough for a node. Lower the threshold in step 2.")
    return subject.found.graph.node_count > 0


def pixels_to_edges(subject: Subject) -> None:
    """Step 1: the kernel, and its sums at a pixel."""
    st.write(
        "An edge is a place where brightness changes fast. A kernel finds it with a weighted sum "
        "around every pixel. **Point at the picture, click to keep a pixel, and type in the "
        "kernel.**"
    )
    choice = graph_choice()
    with st.container(horizontal=True, vertical_alignment="center"):
        _choose_kernel()
        st.caption(_KERNEL_REMARKS[choice.kernel_name])
    kernel_board(
        subject.square,
        subject.found.edges,
        choice.kernel,
        subject.pixel,
        on_pixel=subject.pick,
        on_kernel=choice.type_in,
    )
    captions = ("Its sums: orange above 0, blue below", "The turned kernel's sums")
    sums = map(signed_picture, edges.responses(subject.square, choice.kernel))
    pictures = dict(zip(captions, sums, strict=False))
    pictures["Canny's lines, to compare"] = np.asarray(cv2.Canny(subject.square, 100, 200))
    for column, (caption, pixels) in zip(st.columns(4), pictures.items(), strict=False):
        with column:
            show_picture(pixels, caption)
    st.download_button(
        "Edge map (PNG)",
        partial(as_png, subject.found.edges),
        "edges.png",
        on_click="ignore",
        icon=":material/download:",
    )


def edges_to_nodes(subject: Subject) -> None:
    """Step 2: the threshold, and the nodes that it leaves."""
    st.write(
        "Every pixel whose edge is strong enough becomes a node, and all the rest is thrown away. "
        f"The paper cuts at {PAPER_THRESHOLD}. **Move the threshold** until nodes appear inside "
        "the lungs."
    )
    choice, found = graph_choice(), subject.found
    facts = edges.graph_facts(found)
    left, right = st.columns([1, 2], gap="large")
    with left, st.container(key="pixels"):
        show_picture(nodes_on_scan(subject.square, found.graph.nodes), "Nodes in yellow")
    with right:
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            _choose_kernel()
            st.slider("Threshold", 1, 255, **bound(choice, "threshold"))
        strengths, degrees = st.columns([3, 2])
        with strengths:
            counts = np.bincount(found.edges.ravel(), minlength=256)
            figure = histogram(counts, "edge strength", "pixels", chosen_from=choice.threshold)
            show_lesson_chart(figure.update_yaxes(type="log", dtick=1), "strengths")
        with degrees:
            figure = histogram(facts.degrees, "links of a node", "nodes")
            show_lesson_chart(figure.update_xaxes(dtick=1), "degrees")
        with st.container(horizontal=True):
            st.metric("Nodes", f"{found.graph.node_count:,}")
            st.metric("Links", f"{found.graph.directed_edge_count // 2:,}")
            st.metric("Separate pieces", f"{facts.components:,}")
            st.metric("Graph", f"{facts.bytes / 1000:,.0f} kB")
            st.metric("Whole image", f"{subject.square.nbytes / 1000:,.0f} kB")
        st.latex(
            rf"V = \{{\, p : \text{{edge}}(p) \ge {choice.threshold} \,\}}, \quad |V| = "
            rf"{found.graph.node_count}"
        )


def nodes_to_graph(subject: Subject) -> None:
    """Step 3: the links and features around one node."""
    st.write(
        "Nodes that touch, even at a corner, are linked. Each carries one number: its edge "
        "strength, z-scored over the whole graph. **Click near a node** to look there."
    )
    note_own_choice()
    if not has_nodes(subject):
        return
    found = subject.found
    node, x, y = edges.nearest_node(found.graph.nodes, *subject.pixel)
    graph, features, _ = edges.patch(found, x, y, _REACH)
    whole, near, matrix = st.columns(3)
    with whole:
        picture = nodes_on_scan(subject.square, found.graph.nodes)
        sketch(
            picture, "graph-board", lambda path: subject.pick(*path), marked=(x, y), reach=_REACH
        )
    with near:
        texts = [f"<b>{number}</b><br>{value:z.1f}" for number, value in enumerate(features, 1)]
        show_lightbox(close_up(graph, features, texts, (x, y, _REACH)), "close-up")
        st.caption("Each node's number, and its feature below", text_alignment="center")
    with matrix:
        show_lesson_chart(adjacency_picture(edges.adjacency_matrix(graph).toarray()), "adjacency")
        st.caption("The adjacency matrix: a filled cell is a link", text_alignment="center")
    strengths = found.edges[found.graph.nodes]
    if strengths.min() == strengths.max():
        st.write(
            f"Every node here has the same strength, {strengths[0]}, so none deviates from the "
            "mean, and each one's feature is **0**."
        )
    else:
        st.latex(
            r"z_\text{middle} = \frac{\text{edge} - \text{mean}}{\text{deviation}} = "
            rf"\frac{{{found.edges[y, x]} - {strengths.mean():.4g}}}{{{strengths.std():.3g}}} = "
            rf"\mathbf{{{found.features[node]:z.2f}}}"
        )
    st.download_button(
        "Graph (GraphML)",
        partial(graphml, found),
        "graph.graphml",
        on_click="ignore",
        icon=":material/download:",
    )
