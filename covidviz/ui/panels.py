"""A scan beside its edge map and its graphs."""

import streamlit as st

from covidviz.diagnosis.inspection import Inspection
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.gin import GraphClassifier
from covidviz.plots.graphs import node_graph
from covidviz.plots.style import LESION_OUTLINE, LUNG_OUTLINE
from covidviz.plots.viewer import picture, viewer
from covidviz.scans.scan import Mask, Scan
from covidviz.scans.windows import LUNG_WINDOW, SOFT_TISSUE_WINDOW
from covidviz.ui.charts import show_lightbox
from covidviz.ui.feedback import quiet

_WINDOWS = {"Lung": LUNG_WINDOW, "Soft tissue": SOFT_TISSUE_WINDOW}
_GRAPH_HEIGHT = 250


@st.fragment
def scan_panel(scan: Scan, inspection: Inspection, lesions: Mask | None) -> None:
    slot = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        window = "Lung"
        if scan.hounsfield is not None:
            window = st.segmented_control(
                "Window",
                list(_WINDOWS),
                default=window,
                required=True,
                label_visibility="collapsed",
            )
        invert = st.toggle("Invert")
        outlined = not inspection.refusal and st.toggle("Outlines", value=True)
    masks = {LUNG_OUTLINE: inspection.lungs, LESION_OUTLINE: lesions} if outlined else {}
    figure = viewer(
        scan,
        height=425,
        window=_WINDOWS[window],
        invert=invert != inspection.inverted,
        box=inspection.box,
        masks={colour: mask for colour, mask in masks.items() if mask is not None},
    )
    with slot:
        show_lightbox(figure, "viewer")


def graph_panels(inspection: Inspection) -> None:
    found = edge_graph(inspection.square)
    edges, paper, plus = st.columns(3, gap="xsmall")
    with edges.container(gap="xxsmall"):
        show_lightbox(picture(found.edges, height=_GRAPH_HEIGHT), "edges")
        quiet("Prewitt edge map")
    with paper.container(gap="xxsmall"):
        figure = node_graph(
            found.graph, found.features, height=_GRAPH_HEIGHT, meaning="edge, z-scored"
        )
        show_lightbox(figure, "graph")
        quiet(f"The paper's graph: {found.graph.node_count:,} nodes")
    if not inspection.refusal:
        network = find_checkpoint("graphcovidnet-plus", inspection.modality).network(
            GraphClassifier
        )
        image = inspection.view(network.spec.input).image
        graph, _ = network.build_graph(image[None])
        brightness = image[graph.nodes[0]].astype("float32") / 255
        with plus.container(gap="xxsmall"):
            show_lightbox(
                node_graph(graph, brightness, height=_GRAPH_HEIGHT, meaning="brightness"), "plus"
            )
            quiet(f"Plus's graph of the lungs: {graph.node_count:,} nodes")
