"""Step 5: from the paper's graph to GraphCovidNet Plus's."""

from dataclasses import dataclass
from math import isqrt

import numpy as np
import streamlit as st

from covidviz.diagnosis.answers import ask
from covidviz.exports.wording import model_title, track_record
from covidviz.graphs.pixel_graph import PAPER_THRESHOLD, edge_graph
from covidviz.lessons.damage import Point
from covidviz.lessons.plus import FEATURE_NAMES, PLUS, Pyramid, placement, pyramid
from covidviz.models.checkpoints import find_checkpoint
from covidviz.plots.curves import histogram
from covidviz.plots.lessons import merged_graph, nodes_on_scan, number_grid, signed_bars
from covidviz.plots.overlays import painted
from covidviz.ui.charts import show_picture
from covidviz.ui.learn.boards import sketch
from covidviz.ui.learn.parts import bound, is_refused, show_answer, show_lesson_chart
from covidviz.ui.learn.subject import Subject
from covidviz.ui.memory import remembered

_PAPERS = "graphcovidnet"
_STAGES = ("The paper's nodes", "The lung view", "A node's features", "Merging", "The answers")


@dataclass
class _Place:
    stage: str = _STAGES[0]
    merges: int = 1
    spot: tuple[float, float] = (0.22, 0.55)  # across and down the view, in 0..1


def graph_that_works(subject: Subject) -> None:
    """The chosen one of the five stages."""
    if is_refused(subject.inspection):
        return
    place = remembered("learn-plus", None, _Place)
    st.segmented_control(
        "Stage", _STAGES, required=True, label_visibility="collapsed", **bound(place, "stage")
    )
    steps = remembered("learn-pyramid", subject, lambda: pyramid(subject.inspection))
    stage = _STAGES.index(place.stage)
    if stage == 0:
        _papers_nodes(subject)
    elif stage == 1:
        _lung_view(subject, steps)
    elif stage == 4:
        _answers(subject)
    elif not len(steps.features):
        st.info("These lungs are so flat that they have no node.")
    else:
        (_features if stage == 2 else _merging)(steps, place)


def _papers_nodes(subject: Subject) -> None:
    found, lungs = edge_graph(subject.square), subject.inspection.lungs
    placed = placement(found, lungs)
    left, right = st.columns([1, 2], gap="large")
    with left, st.container(key="pixels"):
        dimmed = np.where(placed.inside, subject.square, subject.square // 2)
        show_picture(nodes_on_scan(dimmed, found.graph.nodes), "The paper's nodes, and the lungs")
    with right:
        st.write(
            f"Prewitt reaches {PAPER_THRESHOLD} only where brightness jumps by "
            f"{PAPER_THRESHOLD / 3:.0f} grey levels within two pixels. Letters, wires and borders "
            "do that. Haze in a lung changes slowly, so it makes few nodes or none, and the graph "
            "says more about the hospital than about the patient."
        )
        counts = np.bincount(placed.strengths_inside, minlength=256)
        figure = histogram(
            counts, "edge strength inside the lungs", "pixels", chosen_from=PAPER_THRESHOLD
        )
        figure.add_vline(PAPER_THRESHOLD, line_dash="dot", annotation_text="the paper's cut")
        show_lesson_chart(figure.update_annotations(font_size=15), "inside")
        with st.container(horizontal=True):
            st.metric("Nodes", f"{found.graph.node_count:,}")
            st.metric("Of them, inside the lungs", f"{placed.nodes_inside:,}")
            thrown = 1 - placed.nodes_inside / max(1, len(placed.strengths_inside))
            st.metric("Lung thrown away", f"{thrown:.1%}")


def _lung_view(subject: Subject, steps: Pyramid) -> None:
    share = find_checkpoint(PLUS, subject.inspection.modality).card.spec.input.node_share
    st.write(
        "Plus first finds the lungs, cuts away all else and stretches their contrast. It has no "
        f"fixed threshold: the strongest {share:.0%} of the edges inside become nodes, however "
        "faint they are. The outline is left out, as it shows the lung finder and not the lung."
    )
    outlined = painted(subject.square.repeat(2, 0).repeat(2, 1), lungs=subject.inspection.lungs)
    pictures = {
        "The lungs that the finder sees": outlined,
        "The lung view": steps.view,
        f"Its {len(steps.features):,} nodes": nodes_on_scan(steps.view, steps.levels[0]),
    }
    with st.container(key="pixels"):
        for column, (caption, pixels) in zip(st.columns(3), pictures.items(), strict=True):
            with column:
                show_picture(pixels, caption)


def _pointed(steps: Pyramid, place: _Place) -> Point:
    x, y = (int(share * len(steps.view)) for share in place.spot)
    return x, y


def _board(steps: Pyramid, place: _Place, picture: np.ndarray, marked: Point | None) -> None:
    size = len(steps.view)

    def move(path: tuple[Point, ...]) -> None:
        place.spot = (path[-1][0] + 0.5) / size, (path[-1][1] + 0.5) / size

    sketch(picture, "plus-board", move, marked=marked, reach=2, size=size)


def _features(steps: Pyramid, place: _Place) -> None:
    node, x, y = steps.node(0, *_pointed(steps, place))
    named, around = np.split(steps.features[node], [len(FEATURE_NAMES)])
    side = isqrt(len(around))
    st.write(
        f"The paper's node carries one number. This one carries {len(named) + len(around)}: how "
        "bright it is there, which is what haze changes, its edge, its place in the chest, and the "
        "texture around it. **Click a clear place, then a hazy one.**"
    )
    whole, bars, texture = st.columns(3, gap="medium")
    with whole:
        _board(steps, place, nodes_on_scan(steps.view, steps.levels[0], cover=0.25), (x, y))
    with bars:
        show_lesson_chart(signed_bars(FEATURE_NAMES, named), "features")
        st.caption("Each is scaled to lie around 0", text_alignment="center")
    with texture:
        show_lesson_chart(number_grid(around.reshape(side, side)), "texture")
        st.caption(
            f"The {side} x {side} pixels around it, less their mean", text_alignment="center"
        )


def _merging(steps: Pyramid, place: _Place) -> None:
    st.write(
        "Before each layer, the nodes in every 2 x 2 cell merge into one, which keeps the greatest "
        "of each number. So a link is twice as long each time. **Click a place, and step through "
        "the layers.**"
    )
    layer = place.merges
    _, column, row = steps.node(layer, *_pointed(steps, place))
    heard = steps.heard_by(layer, column, row)
    graph, field, facts = st.columns(3, gap="medium")
    with graph:
        _board(steps, place, merged_graph(steps.view, steps.levels[layer], (column, row)), None)
        st.caption(f"The graph of layer {layer}", text_alignment="center")
    with field, st.container(key="pixels"):
        show_picture(nodes_on_scan(steps.view, heard), "What the pink node has heard from")
    with facts:
        layers = range(1, len(steps.levels))
        st.segmented_control("Layer", layers, required=True, **bound(place, "merges"))
        before, after = (int(level.sum()) for level in steps.levels[layer - 1 : layer + 1])
        st.metric("Nodes before and after this merge", f"{before:,} → {after:,}")
        span = max(np.ptp(axis) + 1 for axis in np.nonzero(heard))
        st.metric("This node sees across", f"{span} of {len(steps.view)} pixels")
        st.metric("It has heard from", f"{heard.sum() / len(steps.features):.1%} of the nodes")
        st.caption("After all its layers, a node of the paper's graph sees 7 pixels across.")


def _answers(subject: Subject) -> None:
    st.write(
        "Both are graph isomorphism networks on a Prewitt graph. They differ in where the nodes "
        "are, what a node carries and how far it sees. An AUC of 0.5 is guessing."
    )
    for column, model in zip(st.columns(2, gap="large"), (_PAPERS, PLUS), strict=True):
        with column.container(border=True, height="stretch"):
            _answer(subject, model)


def _answer(subject: Subject, model: str) -> None:
    checkpoint = find_checkpoint(model, subject.inspection.modality)
    st.subheader(model_title(model), anchor=False)
    show_answer(
        model, remembered(f"learn-{model}", subject, lambda: ask(checkpoint, subject.inspection))
    )
    st.caption(track_record(checkpoint.card, "auc"))
