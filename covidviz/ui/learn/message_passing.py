"""Step 4: message passing in the shipped GraphCovidNet."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from covidviz.diagnosis.answers import Answer, clear_label
from covidviz.lessons.edges import nearest_node, patch
from covidviz.lessons.message_passing import Passage, aggregates, pass_through
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.graphcovidnet import GraphCovidNet
from covidviz.plots.lessons import coloured_nodes, node_colours, stars, vectors
from covidviz.ui.learn.boards import messages_board, sketch
from covidviz.ui.learn.graph_steps import has_nodes, note_own_choice
from covidviz.ui.learn.parts import bound, is_refused, show_answer, show_lesson_chart
from covidviz.ui.learn.subject import Subject
from covidviz.ui.memory import remembered

_MODEL = "graphcovidnet"
_REACH = 4


@dataclass
class _Place:
    layer: int = 1


def message_passing(subject: Subject) -> None:
    """One node's sums at each layer, and the answer that all nodes lead to."""
    st.write(
        "In each layer a node adds its neighbours' numbers to its own, and a small network, here "
        "with the shipped weights, turns the sum into 32 new ones. **Click near a node and press "
        "Play.**"
    )
    note_own_choice("The model learnt on the paper's, so its answer is not the one Diagnose gives.")
    if has_nodes(subject):
        network = find_checkpoint(_MODEL, subject.inspection.modality).network(GraphCovidNet)
        found = subject.found
        passage = remembered("learn-passage", found, lambda: pass_through(network, found))
        _layers(subject, passage)
        pooled, scores = st.columns([2, 1], gap="large", vertical_alignment="center")
        with pooled:
            st.write(
                f"After the last layer, the mean over all {found.graph.node_count:,} nodes is all "
                "that is kept, and two linear layers turn it into an answer. Where a node lay is "
                "lost, which is one reason why this model is weak."
            )
            show_lesson_chart(vectors({"mean of all nodes": passage.states[-1].mean(0)}), "pooled")
        with scores:
            if not is_refused(subject.inspection):
                show_answer(_MODEL, Answer(passage.probabilities, 0, clear_label(network.spec)))
    _why_a_sum()


def _layers(subject: Subject, passage: Passage) -> None:
    place, last = remembered("learn-layer", None, _Place), len(passage.states) - 1
    layer, nodes = place.layer, passage.found.graph.nodes
    node, x, y = nearest_node(nodes, *subject.pixel)
    whole, near, sums = st.columns(3)
    with whole:
        picture = coloured_nodes(subject.square, nodes, passage.colours(layer))
        sketch(picture, "node-board", lambda path: subject.pick(*path), marked=(x, y), reach=_REACH)
        st.caption("Nodes with like numbers have like colours", text_alignment="center")
    with near:
        scene = _scene(passage, node, x, y) | {"layer": layer, "layers": last}
        messages_board(scene, lambda: setattr(place, "layer", last))
    with sums:
        st.segmented_control(
            "Layer",
            range(1, last + 1),
            required=True,
            format_func="Layer {}".format,
            label_visibility="collapsed",
            **bound(place, "layer"),
        )
        st.latex(
            rf"h_i^{{({layer})}} = \text{{MLP}}\Big(h_i^{{({layer - 1})}} + \sum_{{j \sim i}} "
            rf"h_j^{{({layer - 1})}}\Big)"
        )
        own, *others = summands = passage.summands(node, layer)
        rows = {"this node": own, **{f"+ neighbour {n}": row for n, row in enumerate(others, 1)}}
        show_lesson_chart(vectors(rows | {"= sum": summands.sum(0)}, numbers=layer == 1), "sum")
        show_lesson_chart(vectors({"after the layer": passage.states[layer][node]}), "embedding")


def _scene(passage: Passage, node: int, x: int, y: int) -> dict[str, Any]:
    """The nodes around one, which lies at 0, 0, with their colours before and after each layer."""
    graph, _, numbers = patch(passage.found, x, y, _REACH)
    layers = [node_colours(passage.colours(n))[numbers] for n in range(len(passage.states))]
    places, hops = np.argwhere(graph.nodes) - (y, x), passage.hops(node)[numbers].tolist()
    nodes = [
        {
            "x": column,
            "y": row,
            "hops": hops[n],
            "colours": [f"#{c[n].tobytes().hex()}" for c in layers],
        }
        for n, (row, column) in enumerate(places.tolist())
    ]
    return {"nodes": nodes, "links": graph.links().T.tolist(), "reach": _REACH}


@st.fragment
def _why_a_sum() -> None:
    st.subheader("Why a sum?", anchor=False)
    words, drawing, table = st.columns(3, gap="large", vertical_alignment="center")
    words.write(
        "B has A's neighbours several times over. Their mean and their greatest value are the "
        "same, and only the sum tells them apart. That lets a GIN separate whatever the "
        "Weisfeiler-Lehman test can."
    )
    neighbourhoods = {"A": [1.0, 3.0], "B": [1.0, 3.0] * words.slider("Times over", 1, 4, 2)}
    with drawing:
        show_lesson_chart(stars(neighbourhoods), "stars")
    results = pd.DataFrame({name: aggregates(values) for name, values in neighbourhoods.items()})
    table.dataframe(
        results.assign(**{"told apart": np.where(results["A"] != results["B"], "yes", "no")})
    )
