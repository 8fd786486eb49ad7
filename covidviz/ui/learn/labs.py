"""Step 8: two ways to a false 99%."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import streamlit as st

from covidviz.datasets.dataset import Dataset
from covidviz.datasets.export import tu_zip
from covidviz.lessons.labs import ShortcutLab, leak_lab, shortcut_lab
from covidviz.lessons.turns import in_turn
from covidviz.plots.curves import Curves, bars
from covidviz.plots.overlays import painted
from covidviz.ui.cards import probability_bars
from covidviz.ui.charts import show_picture
from covidviz.ui.dataset_choice import PHANTOM_SETS, choose_dataset, opened
from covidviz.ui.feedback import plain, showing_errors, showing_progress
from covidviz.ui.learn.parts import show_lesson_chart
from covidviz.ui.memory import remembered

_VIEWS = {"whole": "Whole image", "lungs": "Lung view"}


def why_99_can_be_false() -> None:
    """The chosen lab, on the chosen dataset."""
    labs = {"The label leak": _leak, "The hospital shortcut": _shortcut}
    choice, data = st.columns([2, 3], gap="large", vertical_alignment="center")
    title = choice.segmented_control(
        "Each lab really trains, and saves no model",
        list(labs),
        default=next(iter(labs)),
        required=True,
        key="learn-lab",
        persist_state="session",
    )
    with data:
        path = choose_dataset("lab-dataset", default=next(iter(PHANTOM_SETS)))
    if path is None:
        return
    dataset = opened(path)
    labs[title](dataset)
    with st.expander("Download this dataset as graphs, in the paper's TU format"):
        leaky = st.checkbox("Include the node-label file, which is the leak")
        content = partial(tu_zip, dataset.readable, node_labels=leaky)
        st.download_button(
            "Graphs (zip)", content, "graphs-tu.zip", on_click="ignore", icon=":material/download:"
        )


def _run[Outcome](
    title: str, dataset: Dataset, lab: Callable[..., Outcome], *settings: Hashable
) -> Outcome | None:
    """A button that runs a lab, and its outcome on this dataset with these settings."""
    outcomes = _outcomes(dataset, lab)
    if st.button(title, type="primary"):
        with showing_errors(), showing_progress():
            outcomes[settings] = in_turn(lab, dataset.samples, *settings)
    return outcomes.get(settings)


def _outcomes[Outcome](
    dataset: Dataset, lab: Callable[..., Outcome]
) -> dict[tuple[Any, ...], Outcome]:
    return remembered(f"learn-{lab.__name__}", dataset.samples, dict)


def _leak(dataset: Dataset) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.write(
            "The GraphCovidNet paper gives every node its image's class, and the library that "
            "reads its files adds node labels to the inputs. Here is the same network with and "
            "without them."
        )
        if not (lab := _run("Run the leak lab", dataset, leak_lab)):
            return
        series = {"": (["With node labels", "Without"], [lab.with_labels, lab.without_labels])}
        _show_bars(series, "test accuracy", "leak")
    scan, answers = right.columns(2, gap="medium")
    with scan:
        show_picture(lab.scan, plain(f"One test scan, truly {lab.true_label}"))
    with answers:
        for told, probabilities in lab.answers.items():
            st.markdown(f"The leaky model, told **{plain(told)}**:")
            st.html(probability_bars(probabilities, shipped=False))
        repeats = sum(max(p, key=p.__getitem__) == told for told, p in lab.answers.items())
        st.caption(
            f"It repeats what it is told {repeats} times out of {len(lab.answers)}. A new "
            "patient's scan comes with no label."
        )


def _shortcut(dataset: Dataset) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.write(
            "If one class comes from one hospital, its markers give it away. This lab stamps one "
            "class, trains a small AlexNet, and then moves the stamp. **How few are enough?**"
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
            places = [f"Stamp on {lab.classes[0]}", f"Moved to {lab.classes[1]}"]
            series = {_VIEWS[view]: (places, list(pair)) for view, pair in lab.accuracy.items()}
            _show_bars(series, "test accuracy", "shortcut")
    with right:
        if lab:
            _gazes(lab)
        if len(runs := _outcomes(dataset, shortcut_lab)) > 1:
            shares = [f"{share:.0%} stamped" for (share,) in sorted(runs)]
            moved = [runs[settings].accuracy["whole"][1] for settings in sorted(runs)]
            _show_bars(
                {"": (shares, moved)}, "whole image: accuracy with the stamp moved", "shares"
            )


def _gazes(lab: ShortcutLab) -> None:
    for column, (view, gaze) in zip(st.columns(2), lab.gazes.items(), strict=True):
        with column:
            picture = painted(lab.scan.repeat(2, 0).repeat(2, 1), heat=gaze.heat)
            show_picture(picture, plain(f"{_VIEWS[view]}: says {gaze.called}"))
    stamped, other = map(plain, lab.classes)
    st.caption(
        f"A stamped scan that is truly **{other}**. It glows where covering it up weakens the "
        f"case for {stamped}. The lung view cuts the stamp off."
    )


def _show_bars(series: Curves, title: str, key: str) -> None:
    show_lesson_chart(
        bars(series, title).update_traces(textfont_size=16, constraintext="none"), key
    )
