"""How a scan becomes a graph, and a graph an answer."""

import streamlit as st

from covidviz.ui.feedback import showing_errors
from covidviz.ui.learn import graph_steps, model_steps
from covidviz.ui.learn.labs import why_99_can_be_false
from covidviz.ui.learn.quiz import quiz
from covidviz.ui.learn.subject import choose_subject
from covidviz.ui.navigation import ensure_navigation

ON_A_PICTURE = {
    "1 Pixels to edges": graph_steps.pixels_to_edges,
    "2 Edges to nodes": graph_steps.edges_to_nodes,
    "3 Nodes to a graph": graph_steps.nodes_to_graph,
    "4 Message passing": model_steps.message_passing,
    "5 Siamese learning": model_steps.siamese_learning,
}
ON_A_DATASET = {"6 Why 99% can be false": why_99_can_be_false, "Quiz": quiz}

ensure_navigation()

steps = [*ON_A_PICTURE, *ON_A_DATASET]
heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title("How a scan becomes an answer", anchor=False)
step = st.segmented_control(
    "Step", steps, default=steps[0], required=True, label_visibility="collapsed"
)

with showing_errors():
    if step in ON_A_DATASET:
        ON_A_DATASET[step]()
    else:
        with heading:
            subject = choose_subject()
        ON_A_PICTURE[step](subject)
