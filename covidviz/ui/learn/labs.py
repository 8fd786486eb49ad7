"""Step 8: two ways to a false 99%."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from covidviz.datasets.dataset import Dataset
from covidviz.datasets.export import tu_zip
from covidviz.lessons.labs import leak_lab, shortcut_lab
from covidviz.lessons.turns import in_turn
from covidviz.plots.curves import bars
from covidviz.plots.overlays import painted
from covidviz.ui.cards import probability_bars
from covidviz.ui.charts import show_picture
from covidviz.ui.dataset_choice import PHANTOM_SETS, choose_dataset, opened
from covidviz.ui.feedback import plain, showing_errors, showing_progress
from covidviz.ui.learn.parts import show_lesson_chart
from covidviz.ui.memory import remembered

Outcome = TypeVar("Outcome")
_VIEWS = {"whole": "Whole image", "lungs": "Lung view"}


def why_99_can_be_false() -> None:
    st.write(
        "A test figure is only as good as the test. Both labs really train, and save no model. "
        "They take turns, and a lab that someone has just run is not trained again."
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


def _run(
    title: str, dataset: Dataset, lab: Callable[..., Outcome], *settings: Hashable
) -> Outcome | None:
    """A button that runs a lab, and its outcome on this dataset with these settings."""
    outcomes = _outcomes(dataset, lab)
    if st.button(title, type="primary"):
        with showing_errors(), showing_progress():
            outcomes[settings] = in_turn(lab, dataset.samples, *settings)
    return outcomes.get(settings)


def _outcomes(dataset: Dataset, lab: Callable[..., Outcome]) -> dict[tuple[Any, ...], Outcome]:
    return remembered(f"learn-{lab.__name__}", dataset.samples, dict)


@st.fragment
def _leak(dataset: Dataset) -> None:
    st.subheader("The label leak", anchor=False)
    st.write(
        "The GraphCovidNet paper gives every node its image's class, and the library that reads "
        "its files adds node labels to the inputs. Here is the same network with and without them."
    )
    if lab := _run("Run the leak lab", dataset, leak_lab):
        series = {"": (["With node labels", "Without"], [lab.with_labels, lab.without_labels])}
        show_lesson_chart(bars(series, "test accuracy"), "leak")
        st.write(
            f"Now give the leaky model one scan, truly **{plain(lab.true_label)}**, under each "
            "label:"
        )
        with st.container(horizontal=True):
            st.image(lab.scan, width=110)
            for told, probabilities in lab.answers.items():
                with st.container(width=210, gap="xxsmall"):
                    st.markdown(f"Told **{plain(told)}**")
                    st.html(probability_bars(probabilities, shipped=False))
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
        "one class, trains a small AlexNet, and then moves the stamp to the other class. **How few "
        "stamps are enough?**"
    )
    percent = st.slider(
        "Stamped films of that class, in training",
        0,
        100,
        100,
        10,
        format="%d%%",
        key="learn-stamped",
        persist_state="session",
    )
    if lab := _run("Run the shortcut lab", dataset, shortcut_lab, percent / 100):
        first, second = lab.classes
        places = [f"Stamp on {first}", f"Moved to {second}"]
        series = {_VIEWS[view]: (places, list(pair)) for view, pair in lab.accuracy.items()}
        show_lesson_chart(bars(series, "test accuracy"), "shortcut")
        for column, (view, gaze) in zip(st.columns(2), lab.gazes.items(), strict=True):
            with column:
                picture = painted(lab.scan.repeat(2, 0).repeat(2, 1), heat=gaze.heat)
                show_picture(picture, plain(f"{_VIEWS[view]}: says {gaze.called}"))
        st.caption(
            f"A stamped scan that is truly **{plain(second)}**. It glows where covering it up "
            f"weakens the case for {plain(first)}. A model that learnt the stamp stares at it. The "
            "lung view cuts the stamp off."
        )
    if len(runs := _outcomes(dataset, shortcut_lab)) > 1:
        ordered = sorted(runs.items(), key=lambda run: run[0])
        shares = [f"{share:.0%} stamped" for (share,), _ in ordered]
        moved = [run.accuracy["whole"][1] for _, run in ordered]
        title = "whole image: accuracy once the stamp has moved"
        show_lesson_chart(bars({"": (shares, moved)}, title), "shares")
