"""The Export button.

A download button would make its file outside a run of the page, perhaps before the title just
typed had arrived, with no way to show an error, and at an address that anyone could use. So a
plain button makes the file, and it goes down this browser's own connection.
"""

import io
import json
import uuid
import zipfile
from pathlib import Path

import streamlit as st
from PIL import Image

from covidviz.exports.examination import Examination
from covidviz.exports.files import default_title, outer_name
from covidviz.exports.labels import LABELS, UNEVEN_NOTE, as_nifti, is_uneven
from covidviz.exports.pictures import annotated_png, outlined, side_by_side
from covidviz.exports.report import report, unprintable
from covidviz.exports.wording import IDENTIFIERS_NOTE
from covidviz.ui.case import Case
from covidviz.ui.components import component
from covidviz.ui.diagnose.viewer.mount import Screen, screen_of
from covidviz.ui.feedback import plain, showing_errors

_save = component("save", [Path(__file__).with_name("save.js")])


@st.fragment
def offer_exports(case: Case, current: Examination, prior: Examination | None) -> None:
    """The popover. A file is made when its button is pressed."""
    screen, workspace = screen_of(current), case.workspaces[current.entry]
    if workspace.title is None:
        workspace.title = default_title(outer_name(current.entry.name, case.names.__contains__))

    with st.popover("Export", icon=":material/download:"), st.container(width=400, gap="xsmall"):
        title = st.text_input("Title", workspace.title, 200, key=f"title-{workspace.key}")
        workspace.title = title
        if lacking := unprintable(title):
            st.warning(plain(f"The report's font lacks these characters: {lacking}"))
        wanted = _wanted_file(current)
        if wanted is None:
            return
        content = None
        with showing_errors(), st.spinner("Making the file"):
            content = _made(wanted, title, screen, current, prior)
    if content:
        heading = json.dumps({"id": uuid.uuid4().hex, "name": f"covidviz-{wanted}"})
        _save(key="saved-file", data=f"{heading}\n".encode() + content)


def _wanted_file(current: Examination) -> str | None:
    """The buttons, and the name of the file whose button was just pressed."""
    is_ct = current.whole.modality == "ct"
    offered = {"report.pdf": "PDF report", "annotated.png": "Annotated PNG"}
    offered |= {"labels.nii.gz": "NIfTI"} if is_ct else {}
    with st.container(horizontal=True, gap="xsmall"):
        pressed = [name for name, label in offered.items() if st.button(label)]
    labels = ", ".join(f"{label} {name.lower()}" for label, name in LABELS.items())
    st.caption(
        "These hold no details from a header, but do show any text burnt into the scan. "
        + f"NIfTI's labels are {labels}. " * is_ct
        + UNEVEN_NOTE * is_uneven(current)
    )
    if st.button("DICOM for PACS", icon=":material/badge:", disabled=not current.is_dicom):
        pressed.append("dicom.zip")
    st.caption(IDENTIFIERS_NOTE if current.is_dicom else "Only for a scan that came as DICOM.")
    return next(iter(pressed), None)


def _made(
    name: str, title: str, screen: Screen, current: Examination, prior: Examination | None
) -> bytes:
    number = screen.slices[0]
    if name == "labels.nii.gz":
        return as_nifti(current)
    if name == "dicom.zip":
        return _dicom_zip(current, number)
    picture = _on_screen(screen, current, prior)
    if name == "annotated.png":
        return annotated_png(picture, current, prior)
    return report(current, title=title, picture=picture, number=number, prior=prior)


def _dicom_zip(current: Examination, number: int) -> bytes:
    from covidviz.exports.dicom import as_dicom  # slow to import, and seldom needed

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in as_dicom(current, number).items():
            archive.writestr(f"covidviz-{name}", data)
    return content.getvalue()


def _on_screen(screen: Screen, current: Examination, prior: Examination | None) -> Image.Image:
    if screen.picture:
        return Image.open(io.BytesIO(screen.picture), formats=["JPEG"]).convert("RGB")
    if prior is None:
        return outlined(current, screen.slices[0])
    shown = zip((current, prior), screen.slices, ("Current", "Prior"), strict=True)
    return side_by_side([outlined(*pane) for pane in shown])
