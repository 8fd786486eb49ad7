"""Step 6: two ways to a false 99%."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import streamlit as st

from covidviz.datasets.dataset import Dataset
from covidviz.datasets.export import tu_zip
from covidviz.diagnosis.inspection import detect_modality
from covidviz.lessons.labs import leak_lab, shortcut_lab
from covidviz.plots.curves import bars
from covidviz.ui.cards import probability_bars
from covidviz.ui.charts import show_chart
from covidviz.ui.dataset_choice import PHANTOM_SETS, choose_dataset, opened
from covidviz.ui.feedback import plain, showing_errors, showing_progress

Outcome = TypeVar("Outcome")
_VIEWS = {"whole": "Whole image", "lungs": "Lung view"}


def why_99_can_be_false() -> None:
    st.write(
        "A test figure is only as good as the test. Both labs really train, for some seconds, and "
        "save nothing."
    )
    if (path := choose_dataset("lab-dataset", default=next(iter(PHANTOM_SETS)))) is None:
        return
    dataset = opened(path)
    leak, shortcut = st.columns(2, gap="large")
    with leak:
        _leak(dataset)
    with shortcut:
        _shortcut(dataset)
    with st.expander("Download this dataset as graphs, in the paper's TU format"):
        leaky = st.checkbox("Include the node-label file, which is the leak")
        content = partial(tu_zip, dataset.readable, node_labels=leaky)
        st.download_button(
            "Graphs (zip)", content, "graphs-tu.zip", on_click="ignore", icon=":material/download:"
        )


def _run(title: str, dataset: Dataset, lab: Callable[[], Outcome]) -> Outcome | None:
    """A button that runs a lab, and its last outcome on this dataset."""
    if st.button(title, type="primary"):
        with showing_errors(), showing_progress():
            st.session_state[f"outcome-{title}"] = dataset, lab()
    ran_on, outcome = st.session_state.get(f"outcome-{title}", (None, None))
    return outcome if ran_on is dataset else None


@st.fragment
def _leak(dataset: Dataset) -> None:
    st.subheader("The label leak", anchor=False)
    st.write(
        "The GraphCovidNet paper gives every node its image's class, and the library that reads "
        "its files adds node labels to the inputs. Here is the same network with and without them."
    )
    if lab := _run("Run the leak lab", dataset, lambda: leak_lab(dataset.samples)):
        series = {"": (["With node labels", "Without"], [lab.with_labels, lab.without_labels])}
        show_chart(bars(series, "test accuracy"), "leak")
        st.write(
            f"Now give the leaky model one scan, truly **{plain(lab.true_label)}**, under each "
            "label:"
        )
        with st.container(horizontal=True):
            st.image(lab.scan, width=110)
            for told, probabilities in lab.answers.items():
                with st.container(width=210, gap="xxsmall"):
                    st.markdown(f"Told **{plain(told)}**")
                    st.html(probability_bars(probabilities))
        repeats = sum(max(p, key=p.__getitem__) == told for told, p in lab.answers.items())
        st.caption(
            f"It repeats what it is told {repeats} times out of {len(lab.answers)}. A new "
            "patient's scan comes with no label."
        )


@st.fragment
def _shortcut(dataset: Dataset) -> None:
    st.subheader("The hospital shortcut", anchor=False)
    st.write(
        "If one class comes from one hospital, its markers give the class away. This lab stamps "
        "one class, trains a small AlexNet, and then moves the stamp to the other class."
    )
    samples = dataset.samples
    if lab := _run(
        "Run the shortcut lab", dataset, lambda: shortcut_lab(samples, detect_modality(samples))
    ):
        places = [f"Stamp on {lab.classes[0]}, as in training", f"Stamp moved to {lab.classes[1]}"]
        show_chart(
            bars(
                {_VIEWS[x]: (places, list(pair)) for x, pair in lab.accuracy.items()},
                "test accuracy",
            ),
            "shortcut",
        )
        st.image(list(lab.pictures.values()), [_VIEWS[view] for view in lab.pictures], width=130)
        st.caption(
            "A model that read the stamp falls far below chance when it moves. The lung view cuts "
            "the stamp off."
        )
