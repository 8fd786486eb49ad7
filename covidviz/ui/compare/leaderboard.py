"""The shipped models' stored results, beside what the papers claim."""

from collections.abc import Mapping

import streamlit as st

from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.inspection import inspect
from covidviz.models.cards import Card
from covidviz.models.checkpoints import WEIGHTS, find_checkpoint
from covidviz.models.families import READING, shipped_classifiers
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.scan import Modality
from covidviz.ui.compare.tables import TITLES, figure_cell, model_cell, show_table

_TITLES: dict[Modality, str] = {"cxr": "Chest X-ray", "ct": "Chest CT"}
_CLAIMS: dict[Modality, dict[str, str]] = {
    "cxr": {"graphcovidnet": "99 to 100%", "siamese-vgg16": "98.79%", "siamese-alexnet": "96.64%"},
    "ct": {"graphcovidnet": "99 to 100%"},  # the Siamese paper has no CT
}


@st.cache_data(show_spinner="Timing the models on this computer")
def _milliseconds(modality: Modality) -> dict[str, float]:
    phantom = draw_phantom()
    seen = inspect(phantom.xray(256) if modality == "cxr" else phantom.ct_slice())
    return {
        x: 1000 * min(ask(find_checkpoint(x, modality), seen).seconds for _ in range(3))
        for x in shipped_classifiers(modality)
    }


def _cells(card: Card, split: str, where: str, names: tuple[str, ...]) -> dict[str, str]:
    measured = card.headline(split)
    figures = measured.figures if measured else {}
    first, *others = names
    return {
        f"**{where}**: {TITLES[first]}": figure_cell(figures.get(first)),
        **{TITLES[name]: figure_cell(figures.get(name)) for name in others},
        f"{split.title()} scans": f"{measured.scans:,}" if measured else "",
    }


def _board(modality: Modality, timings: Mapping[str, float]) -> None:
    def rank(name: str) -> list[float]:
        card = find_checkpoint(name, modality).card
        found = (card.headline(split) for split in ("external", "test"))
        return [-x.figures["auc"].value if x and "auc" in x.figures else 0 for x in found]

    rows = []
    for name in sorted((READING, *shipped_classifiers(modality)), key=rank):
        checkpoint = find_checkpoint(name, modality)
        card, milliseconds = checkpoint.card, timings.get(name)
        megabytes = (checkpoint.folder / WEIGHTS).stat().st_size / 1e6
        rows.append(
            {
                "Model": model_cell(name),
                **_cells(
                    card, "external", "Other hospitals", ("auc", "sensitivity", "specificity")
                ),
                **_cells(card, "test", "Own hospitals", ("auc", "balanced_accuracy")),
                "Paper's accuracy": _CLAIMS[modality].get(name, ""),
                "MB": "" if name == READING else f"{megabytes:.1f}",
                "ms a scan": "" if milliseconds is None else f"{milliseconds:.0f}",
            }
        )
    show_table(rows)


def show_leaderboard() -> None:
    """The shipped models of each modality, ranked on other hospitals' scans."""
    st.caption(
        "Ranked on hospitals that no model was trained on. Own hospitals are those that trained "
        "it, measured on other patients. AUC, sensitivity and specificity are of opacity against "
        "clear, and balanced accuracy is over a model's own classes. In brackets: 95% intervals."
    )
    places = {}
    for modality, title in _TITLES.items():
        st.subheader(title, anchor=False)
        places[modality] = st.empty()
        with places[modality]:
            _board(modality, {})
    st.subheader("Why the papers' figures are higher", anchor=False)
    graph, siamese = st.columns(2, gap="large")
    graph.markdown(
        "**GraphCovidNet** gives every node its image's class as an input, in training and in "
        "testing, so the network only has to repeat it. A new scan comes with no label. The Learn "
        "page lets you run this leak yourself."
    )
    siamese.markdown(
        "**The Siamese paper**'s pneumonia films appear to be all of children, and its COVID-19 "
        "films come from elsewhere, so the source can give the class away. Our models see only "
        "the lungs, and are tested on several sources, some with noisy labels."
    )
    for modality, place in places.items():  # last, as timing loads every model
        timings = _milliseconds(modality)
        with place:
            _board(modality, timings)
