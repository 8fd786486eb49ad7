"""The shipped models' stored results, beside what the papers claim."""

import pandas as pd
import streamlit as st

from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.inspection import inspect
from covidviz.exports.wording import model_title
from covidviz.models.cards import Card
from covidviz.models.checkpoints import WEIGHTS, find_checkpoint
from covidviz.models.families import READING, shipped_classifiers
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.scan import Modality

_CLAIMS = {"graphcovidnet": "99 to 100%", "siamese-vgg16": "98.79%", "siamese-alexnet": "96.64%"}
# title: split, source (None for the headline pool) and figure
_COLUMNS: dict[Modality, dict[str, tuple[str, str | None, str]]] = {
    "cxr": {
        "Own sources: balanced accuracy": ("test", None, "balanced_accuracy"),
        "Own sources: AUC": ("test", None, "auc"),
        "Outside: AUC": ("external", None, "auc"),
        "Outside: normals called normal": ("external", None, "recall_normal"),
    },
    "ct": {
        "Outside: AUC": ("external", None, "auc"),
        "Own sources: AUC": ("test", None, "auc"),
        "Own sources: balanced accuracy": ("test", None, "balanced_accuracy"),
    },
}


@st.cache_data(show_spinner="Timing the models on this computer")
def _milliseconds(modality: Modality) -> dict[str, float]:
    phantom = draw_phantom()
    seen = inspect(phantom.xray(256) if modality == "cxr" else phantom.ct_slice())
    return {
        x: 1000 * min(ask(find_checkpoint(x, modality), seen).seconds for _ in range(3))
        for x in shipped_classifiers(modality)
    }


def _figure(card: Card, split: str, source: str | None, name: str) -> float | None:
    measured = card.figures.get(split, {}).get(source) if source else card.headline(split)
    return measured.figures[name].value if measured and name in measured.figures else None


def _board(modality: Modality) -> None:
    rows = []
    for name in (READING, *shipped_classifiers(modality)):
        checkpoint = find_checkpoint(name, modality)
        is_model = name != READING
        claimed = modality == "cxr" or name == "graphcovidnet"  # the Siamese paper has no CT
        rows.append(
            {
                "Model": model_title(name),
                "Paper's claim": _CLAIMS.get(name, "") if claimed else "",
                **{
                    title: _figure(checkpoint.card, *where)
                    for title, where in _COLUMNS[modality].items()
                },
                "MB": (checkpoint.folder / WEIGHTS).stat().st_size / 1e6 if is_model else None,
                "ms a scan": _milliseconds(modality).get(name),
            }
        )
    bar = st.column_config.ProgressColumn(format="%.2f", min_value=0, max_value=1)
    formats = {
        "MB": st.column_config.NumberColumn(format="%.1f"),
        "ms a scan": st.column_config.NumberColumn(format="%.0f"),
    }
    config = {**dict.fromkeys(_COLUMNS[modality], bar), **formats}
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config=config, placeholder="")


def show_leaderboard() -> None:
    st.subheader("Chest X-ray", anchor=False)
    _board("cxr")
    st.caption(
        "Own sources: held-out patients of the hospitals that trained the model. Outside: "
        "hospitals that it never saw. AUC is of any opacity against normal; 0.5 is guessing."
    )
    st.subheader("Chest CT", anchor=False)
    _board("ct")
    st.caption("AUC is of slices with ground glass or consolidation against clear ones.")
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
