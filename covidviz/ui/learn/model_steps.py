"""Steps 4 and 5: message passing and Siamese learning."""

import numpy as np
import pandas as pd
import streamlit as st
import torch

from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.embeddings import embed
from covidviz.diagnosis.inspection import Inspection, inspect
from covidviz.lessons.edges import patch
from covidviz.lessons.message_passing import aggregates, pass_through
from covidviz.lessons.pairs import pair_losses
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.graphcovidnet import GraphCovidNet
from covidviz.models.siamese import Siamese
from covidviz.plots.lessons import close_up, coloured_nodes, stars, vectors
from covidviz.plots.style import label_title
from covidviz.ui.cards import probability_bars
from covidviz.ui.charts import show_chart, show_lightbox
from covidviz.ui.feedback import showing_errors
from covidviz.ui.gallery import scan_choices
from covidviz.ui.learn.subject import Subject, pick_pixel
from covidviz.ui.memory import remembered

_REACH = 4


def message_passing(subject: Subject) -> None:
    st.write(
        "In each layer a node adds its neighbours' numbers to its own, and a small network turns "
        "the sum into 32 new numbers. After three layers it knows of everything three links away. "
        "**Click a node and step through the layers.** These are the shipped weights."
    )
    if subject.found.graph.node_count:
        _layers(subject)
    else:
        st.info("This picture has no edge strong enough for a node. Choose another.")
    _why_a_sum()


@st.fragment
def _layers(subject: Subject) -> None:
    network = find_checkpoint("graphcovidnet", subject.inspection.modality).network(GraphCovidNet)
    passage = remembered("passage", subject, lambda: pass_through(network, subject.found))
    layer = st.segmented_control(
        "Layer",
        [1, 2, 3],
        default=1,
        required=True,
        format_func="Layer {}".format,
        label_visibility="collapsed",
    )
    nodes, node, colours = (
        subject.found.graph.nodes,
        passage.nearest_node(*subject.pixel),
        passage.colours(layer),
    )
    y, x = (int(axis[node]) for axis in np.nonzero(nodes))
    subject.picked = x, y
    whole, near, sums = st.columns(3)
    with whole:
        pick_pixel(
            subject, coloured_nodes(subject.square, nodes, colours), nodes, reach=_REACH, key="node"
        )
        st.caption("Nodes with like embeddings have like colours")
    with near:
        graph, _, numbers = patch(subject.found, x, y, _REACH)
        heard = passage.within(node, layer)
        texts = ["●" if number == node else "" for number in numbers]
        show_lightbox(
            close_up(graph, colours[numbers], texts, (x, y, _REACH), np.isin(numbers, heard)),
            "reach",
        )
        st.caption(f"Ringed: the {len(heard)} nodes that have reached ● by now")
    with sums:
        st.latex(
            rf"h_i^{{({layer})}} = \text{{MLP}}\Big(h_i^{{({layer - 1})}} + \sum_{{j \sim i}} "
            rf"h_j^{{({layer - 1})}}\Big)"
        )
        own, *others = summands = passage.summands(node, layer)
        rows = {"this node": own, **{f"+ neighbour {n}": row for n, row in enumerate(others, 1)}}
        show_chart(vectors(rows | {"= sum": summands.sum(0)}, numbers=layer == 1), "sum")
        show_chart(vectors({"after the layer": passage.states[layer][node]}), "embedding")

    pooled, scores = st.columns([2, 1], gap="large", vertical_alignment="center")
    with pooled:
        st.write(
            f"After layer 3, the mean over all {len(colours):,} nodes is all that is kept, and two "
            "linear layers turn it into class scores. Where a node lay is lost, which is one "
            "reason why this model is weak."
        )
        show_chart(vectors({"mean of all nodes": passage.states[-1].mean(0)}), "pooled")
    scores.html(probability_bars(passage.probabilities))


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
        show_chart(stars(neighbourhoods), "stars")
    results = pd.DataFrame({name: aggregates(values) for name, values in neighbourhoods.items()})
    table.dataframe(
        results.assign(**{"told apart": np.where(results["A"] != results["B"], "yes", "no")})
    )


def siamese_learning(subject: Subject) -> None:
    st.write(
        "Two scans go through the same backbone, and each comes out as an embedding. One head "
        "names each scan's class; another sees only the squared difference and says whether the "
        "classes match. Training lowers all three losses at once. **Change a true label, or "
        "lambda.**"
    )
    modality = subject.inspection.modality
    offered = scan_choices()
    titles = [title for title in offered if ("X-ray" in title) == (modality == "cxr")]
    title = st.selectbox("Second scan", titles, width=300)
    with showing_errors():
        second = remembered("partner", title, lambda: inspect(offered[title]()))
        _pair(find_checkpoint("siamese-vgg16", modality), (subject.inspection, second))


@st.fragment
def _pair(checkpoint: Checkpoint, pair: tuple[Inspection, Inspection]) -> None:
    network = checkpoint.network(Siamese)
    embeddings, answers = remembered(
        "pair",
        pair,
        lambda: (
            torch.stack([embed(checkpoint, x) for x in pair]),
            [ask(checkpoint, x) for x in pair],
        ),
    )
    *scans, strips = st.columns([1, 1, 3], gap="medium")
    labels = []
    for column, name, inspection, answer in zip(scans, "AB", pair, answers, strict=True):
        column.image(
            inspection.view(network.spec.input).image,
            f"{name}, as the model sees it",
            width="stretch",
        )
        column.html(probability_bars(answer.probabilities))
        index = network.spec.labels.index(answer.label)
        labels.append(
            column.selectbox(
                f"Suppose {name} truly is", network.spec.labels, index, format_func=label_title
            )
        )
    losses = pair_losses(network, embeddings, (labels[0], labels[1]))
    with strips:
        first, second = embeddings.numpy()
        show_chart(vectors({"embedding A": first, "embedding B": second}), "embeddings")
        show_chart(vectors({"(A − B)²": losses.squared_difference}), "difference")
        weight = st.slider(
            "Lambda: how much each class loss counts (the paper uses 0.5)", 0.0, 2.0, 0.5, 0.05
        )
        st.latex(
            rf"L = \underbrace{{{losses.verification:.2f}}}_\text{{verification}} + {weight:.2f} "
            rf"\times "
            rf"\underbrace{{{losses.first:.2f}}}_\text{{class of A}} + {weight:.2f} \times "
            rf"\underbrace{{{losses.second:.2f}}}_\text{{class of B}} = "
            rf"\mathbf{{{losses.total(weight):.2f}}}"
        )
        st.caption(
            "Each loss is minus the logarithm of the probability given to the right answer. "
            "At prediction only the class head is used."
        )
