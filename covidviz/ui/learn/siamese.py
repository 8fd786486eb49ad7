"""Step 6: Siamese learning."""

from collections.abc import Callable

import numpy as np
import streamlit as st
import torch

from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.inspection import Inspection, inspect
from covidviz.diagnosis.prior import siamese_models
from covidviz.exports.wording import meanings, model_title
from covidviz.lessons.pairs import pair_losses
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.siamese import Siamese
from covidviz.plots.lessons import vectors
from covidviz.plots.style import label_title
from covidviz.scans.scan import Scan
from covidviz.ui.charts import show_picture
from covidviz.ui.learn.parts import is_refused, show_answer, show_lesson_chart
from covidviz.ui.learn.subject import Subject, stock_scans
from covidviz.ui.memory import remembered, remembered_each


def siamese_learning(subject: Subject) -> None:
    """The picture and a second scan, from their embeddings to the three losses."""
    st.write(
        "Two scans go through the same backbone, and each comes out as an embedding. One head "
        "names each scan's class; another sees only the squared difference and says whether the "
        "classes match. Training lowers all three losses at once. **Change a true label, or "
        "lambda.**"
    )
    if is_refused(subject.inspection):
        return
    modality = subject.inspection.modality
    offered = {
        x: load for x, load in stock_scans().items() if ("X-ray" in x) == (modality == "cxr")
    }
    titles = list(offered)
    another = next(
        title
        for title in titles
        if not np.array_equal(_partner(title, offered[title]).square, subject.square)
    )
    with st.container(horizontal=True):
        title = st.selectbox("Second scan", titles, titles.index(another), width=300)
        model = st.selectbox("Model", siamese_models(modality), format_func=model_title, width=220)
    if not is_refused(second := _partner(title, offered[title]), "the second scan"):
        _pair(find_checkpoint(model, modality), (subject.inspection, second))


def _partner(title: str, load: Callable[[], Scan]) -> Inspection:
    return remembered_each("learn-partners", title, lambda: inspect(load()))


def _pair(checkpoint: Checkpoint, pair: tuple[Inspection, Inspection]) -> None:
    network = checkpoint.network(Siamese)
    answers = remembered(
        "learn-pair", (checkpoint, pair), lambda: [ask(checkpoint, x) for x in pair]
    )
    embeddings = torch.stack([torch.tensor(answer.embedding) for answer in answers])
    known, meant = network.spec.labels, meanings(network.spec.labels)
    *scans, strips = st.columns([1, 1, 3], gap="medium")
    labels = []
    for column, name, inspection, answer in zip(scans, "AB", pair, answers, strict=True):
        with column:
            show_picture(inspection.view(network.spec.input).image, f"{name}, as the model sees it")
            label = st.selectbox(
                f"Suppose {name} truly is",
                known,
                known.index(answer.label),
                format_func=lambda label: label_title(meant[label]),
            )
            labels.append(label)
            show_answer(checkpoint.name, answer)
    losses = pair_losses(network, embeddings, (labels[0], labels[1]))
    with strips:
        first, second = embeddings.numpy()
        show_lesson_chart(vectors({"embedding A": first, "embedding B": second}), "embeddings")
        show_lesson_chart(vectors({"(A − B)²": losses.squared_difference}), "difference")
        weight = st.slider(
            "Lambda: how much each class loss counts (the paper uses 0.5)", 0.0, 2.0, 0.5, 0.05
        )
        st.latex(
            rf"L = \underbrace{{{losses.verification:.2f}}}_\text{{verification}} + "
            rf"{weight:.2f} \, (\underbrace{{{losses.first:.2f}}}_\text{{class of A}} + "
            rf"\underbrace{{{losses.second:.2f}}}_\text{{class of B}}) = "
            rf"\mathbf{{{losses.total(weight):.2f}}}"
        )
        st.caption(
            "Each loss is minus the logarithm of the probability given to the right answer. "
            "At prediction only the class head is used."
        )
