"""Below the answer: heat maps, the printable report and the Siamese comparison."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from covidviz.diagnosis.diagnose import Diagnosis
from covidviz.diagnosis.embeddings import embed, likeness, map_points, place_on_map
from covidviz.diagnosis.heat_maps import heat_map
from covidviz.diagnosis.inspection import Inspection, inspect
from covidviz.errors import CovidvizError
from covidviz.exports.report import report
from covidviz.exports.wording import model_title
from covidviz.graphs.edges import edge_map
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.network import Classifier
from covidviz.plots.overlays import painted
from covidviz.plots.scores import embedding_map
from covidviz.scans.loader import open_files
from covidviz.scans.scan import Grey, LazyScan, Scan, middle_scan
from covidviz.ui.case import Case
from covidviz.ui.charts import show_chart, show_picture
from covidviz.ui.feedback import plain, showing_errors
from covidviz.ui.gallery import scan_choices
from covidviz.ui.uploads import drop_zone


def heat_picture(scan: Scan, inspection: Inspection, model: str) -> Grey:
    network = find_checkpoint(model, inspection.modality).network(Classifier)
    return painted(inspection.picture(scan), heat=heat_map(network, inspection))


def heat_maps(case: Case, scan: Scan, shown: Diagnosis, whole: Diagnosis) -> None:
    """`shown` is the scan or slice on screen, and `whole` what the report speaks of."""
    inspection = shown.inspection
    assert inspection
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Where each model found evidence", anchor=False)
        download = st.container(width="content")
    st.caption(
        "Grad-CAM for the Siamese models, node importance for the graph models. Brighter means "
        "more evidence of a finding. A map shows where a model looked, not where disease is."
    )
    pictures = {}
    for column, model in zip(st.columns(len(shown.answers)), shown.answers, strict=True):
        heat = case.once((inspection, model), partial(heat_picture, scan, inspection, model))
        pictures[model_title(model)] = heat
        with column:
            show_picture(heat, plain(model_title(model)))

    def make_report() -> str:
        outlined = painted(inspection.picture(scan), lungs=inspection.lungs, lesions=shown.lesions)
        caption = "Lungs in blue" + (", lesions in amber" if shown.lesions is not None else "")
        place = f" (slice {whole.slices.index(shown) + 1})" if whole.slices else ""
        first = {caption + place: outlined, "Prewitt edge map": edge_map(inspection.square)}
        return report(whole, first | dict(list(pictures.items())[:4]))

    download.download_button(
        "Report",
        make_report,
        "covidviz-report.html",
        "text/html",
        on_click="ignore",
        icon=":material/print:",
    )


@st.fragment
def siamese_comparison(case: Case, inspection: Inspection) -> None:
    st.subheader("Compare with another scan", anchor=False)
    controls, place = st.columns([2, 3], gap="large")
    with controls:
        st.caption(
            "A Siamese model turns each scan into a list of numbers, its embedding. The "
            "verification head compares two of them. The map flattens the training scans' "
            "embeddings to two axes."
        )
        names = ["siamese-vgg16", "siamese-alexnet"]
        name = st.segmented_control(
            "Model", names, default=names[0], required=True, format_func=model_title
        )
        checkpoint = find_checkpoint(name, inspection.modality)
        this = case.once((inspection, name, "embedding"), partial(embed, checkpoint, inspection))
        marked = {"This scan": place_on_map(checkpoint, this)}

        offered = _others(case)
        dropped = 0 if case.second else None
        key = f"second-{case.key}-{id(case.second)}"
        title = st.selectbox("Second scan", list(offered), index=dropped, key=key)
        if files := drop_zone("Or drop one", "second", accept=False):
            case.second = middle_scan(open_files(files).entries[0])
            st.rerun()
        if title:
            with showing_errors():
                other = case.once(
                    (title, key), lambda: inspect(offered[title](), inspection.modality)
                )
                if other.refusal:
                    raise CovidvizError(other.refusal)
                second = case.once((other, name, "embedding"), partial(embed, checkpoint, other))
                marked["Second scan"] = place_on_map(checkpoint, second)
                pair = likeness(checkpoint, this, second)
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.image(other.square, width=110)
                    st.metric("Distance", f"{pair.distance:.1f}")
                    st.metric("Same class", f"{pair.same_class_probability:.0%}")
    with place:
        show_chart(embedding_map(*map_points(checkpoint), marked), "map")


def _others(case: Case) -> dict[str, Callable[[], Scan]]:
    own = [entry for entry in (case.second, *case.entries[:200]) if isinstance(entry, LazyScan)]
    return {entry.name: entry.load for entry in own} | scan_choices()
