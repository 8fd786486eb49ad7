"""Below the viewer: the Siamese distance to the prior, and what is folded away."""

from functools import partial

import streamlit as st
from torch import Tensor

from covidviz.diagnosis.embeddings import embed, likeness, map_points, place_on_map
from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.prior import siamese_models
from covidviz.exports import wording
from covidviz.exports.examination import Examination
from covidviz.exports.pictures import heat_picture
from covidviz.exports.wording import model_title
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.plots.scores import embedding_map
from covidviz.ui.charts import show_chart, show_picture
from covidviz.ui.diagnose.viewer.mount import screen_of
from covidviz.ui.feedback import plain, showing_errors
from covidviz.ui.memory import remembered, remembered_each


@st.fragment
def show_evidence(current: Examination, prior: Examination | None) -> None:
    """For a study, these are of the slice that was on screen when the viewer was last left."""
    number, inspection = current.nearest_scored(screen_of(current).slices[0])
    scans = {"This scan": inspection}
    place = f"Slice {number + 1}. " if current.whole.slices else ""
    if prior:
        earlier, scans["Prior"] = prior.nearest_scored(current.counterparts(prior)[number])
        with st.container(border=True), showing_errors():
            _distance(scans, place and f"Slice {number + 1} against the prior's {earlier + 1}. ")

    for title, show in (
        ("Heat maps side by side", partial(_heat_maps, current, number, inspection, place)),
        ("Embedding map", partial(_map, scans, place)),
        ("Timings and track records", partial(_records, current)),
    ):
        fold = st.expander(title, key=f"fold-{title}", on_change="rerun")
        if fold.open:
            with fold, showing_errors():
                show()


def _siamese_choice(inspection: Inspection, key: str) -> Checkpoint:
    names = siamese_models(inspection.modality)
    name = st.segmented_control(
        "Model",
        names,
        default=names[0],
        required=True,
        format_func=model_title,
        key=f"{key}-{inspection.modality}",
    )
    return find_checkpoint(name, inspection.modality)


def _embedding(checkpoint: Checkpoint, inspection: Inspection) -> Tensor:
    compute = partial(embed, checkpoint, inspection)
    return remembered_each("case-embeddings", (inspection, checkpoint.stamp), compute)


def _distance(scans: dict[str, Inspection], place: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        checkpoint = _siamese_choice(scans["Prior"], "pair-model")
        pair = likeness(checkpoint, *(_embedding(checkpoint, x) for x in scans.values()))
        st.metric("Siamese distance", f"{pair.distance:.1f}", width="content")
        st.metric(
            "Same class", plain(wording.percent(pair.same_class_probability)), width="content"
        )
        st.caption(
            f"{place}A Siamese model turns each scan into a list of numbers, and the distance is "
            f"between those. {wording.pair_record(checkpoint.card)}"
        )


def _heat_maps(current: Examination, number: int, inspection: Inspection, place: str) -> None:
    st.caption(f"{place}Brighter means more evidence of a finding. {wording.HEAT_CAVEAT}")
    models = list(current.whole.answers)

    def paint() -> list:
        scan = current.scans[number].load()
        return [heat_picture(scan, inspection, model) for model in models]

    pictures = remembered("case-heat", (inspection, models), paint)
    for column, model, picture in zip(st.columns(len(models)), models, pictures, strict=True):
        with column:
            show_picture(picture, plain(model_title(model)))


def _map(scans: dict[str, Inspection], place: str) -> None:
    checkpoint = _siamese_choice(scans["This scan"], "map-model")
    st.caption(f"{place}The training scans' embeddings, flattened to two axes.")
    marked = {
        name: place_on_map(checkpoint, _embedding(checkpoint, x)) for name, x in scans.items()
    }
    points, labels = map_points(checkpoint)
    meant = wording.meanings(checkpoint.card.spec.labels)
    show_chart(embedding_map(points, [meant[label] for label in labels], marked), "map")


def _records(current: Examination) -> None:
    found, rows = current.diagnosis, []
    for name, answer in found.answers.items():
        card = find_checkpoint(name, found.modality).card
        rows.append(
            {
                "Model": plain(model_title(name)),
                "Time": f"{answer.seconds * 1000:,.0f} ms",
                "A finding against none": wording.track_record(card, "auc"),
                "All its classes": wording.track_record(card),
            }
        )
    st.table(rows, border="horizontal")
