import gzip
import io
import os
import shutil
import subprocess
from dataclasses import replace
from datetime import date

import highdicom
import nibabel
import numpy as np
import pydicom
import pytest
from PIL import Image
from pypdf import PdfReader

from benchmarks.files import SECRETS, ct_dataset, ct_dicom, dicom, entry, picture, saved
from covidviz import DISCLAIMER
from covidviz.cli import main
from covidviz.diagnosis.diagnose import diagnose
from covidviz.exports.dicom import as_dicom
from covidviz.exports.examination import Examination, prior_notes
from covidviz.exports.files import outer_name
from covidviz.exports.labels import as_nifti, shown_labels
from covidviz.exports.report import unprintable


def examined(content):
    found = entry(content)
    return Examination(found, diagnose(found))


def nifti(content):
    return nibabel.Nifti1Image.from_bytes(gzip.decompress(content))


def test_nifti_labels_lie_on_the_lungs_and_add_up_to_the_volumes(study, slices):
    image = nifti(as_nifti(study))
    labels = np.asarray(image.dataobj)
    stored = np.stack(slices)[::-1, ::-1, ::-1].T
    assert labels.shape == stored.shape and nibabel.aff2axcodes(image.affine) == ("R", "A", "S")
    assert (stored[labels == 1] < -500).mean() > 0.8
    millilitres = abs(np.linalg.det(image.affine)) / 1000
    total = study.diagnosis.volumes.total
    assert (labels > 0).sum() * millilitres == pytest.approx(total.lung, rel=0.02)
    assert (labels > 1).sum() * millilitres == pytest.approx(total.opacity, rel=0.05)


def test_a_nifti_study_gets_labels_on_its_own_grid(slices):
    voxels = np.stack(slices).transpose(1, 0, 2)[::-1]
    affine = np.array([[0, 0, -0.7, 9], [0.7, 0, 0, 8], [0, -30, 0, 7], [0, 0, 0, 1]])
    image = nifti(as_nifti(examined(nibabel.Nifti1Image(voxels, affine).to_bytes())))
    assert image.shape == voxels.shape and np.allclose(image.affine, affine)
    assert (voxels[np.asarray(image.dataobj) == 1] < -500).mean() > 0.8


def test_a_lone_slice_keeps_its_place_in_the_body(ct):
    image = nifti(as_nifti(examined(ct_dicom(ct.hounsfield, -41, PixelSpacing=[0.7, 0.7]))))
    assert image.shape == (512, 512, 1) and image.affine[2, 3] == -41
    assert (ct.hounsfield.T[np.asarray(image.dataobj)[..., 0] == 1] < -500).mean() > 0.8


def test_a_slice_that_is_left_out_has_no_labels(study):
    labels = shown_labels(replace(study, left_out=frozenset({2})))
    assert labels.any((1, 2)).tolist() == [True, True, False, True, True]


def test_the_segmentation_joins_the_study_and_lies_on_its_stored_pixels(study):
    files = as_dicom(study, 2)
    segmentation = highdicom.seg.segread(io.BytesIO(files["seg.dcm"]))
    sources = [pydicom.dcmread(scan.source.file.open()) for scan in study.scans]
    labels = segmentation.get_pixels_by_source_instance(
        [source.SOPInstanceUID for source in sources], combine_segments=True
    )
    assert np.array_equal(labels, shown_labels(study)[:, ::-1, ::-1])
    for made in (segmentation, pydicom.dcmread(io.BytesIO(files["capture.dcm"]))):
        assert (made.StudyInstanceUID, made.PatientID) == ("1.2.9", SECRETS["PatientID"])
        assert made.SeriesInstanceUID != "1.2.3" and "NOT FOR CLINICAL" in made.SeriesDescription


def test_a_study_in_one_enhanced_file_gets_its_segmentation_frame_by_frame(slices):
    def item(**tags):
        found = pydicom.Dataset()
        found.update(tags)
        return [found]

    found = ct_dataset(np.stack(slices)[::-1], SOPClassUID=pydicom.uid.EnhancedCTImageStorage)
    del found.ImagePositionPatient, found.ImageOrientationPatient
    found.FrameOfReferenceUID = "1.2.8"
    found.SharedFunctionalGroupsSequence = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0]),
        PixelMeasuresSequence=item(PixelSpacing=[0.7, 0.7], SliceThickness=30),
    )
    found.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=item(ImagePositionPatient=[0, 0, 30 * n]))[0] for n in range(5)
    ]
    examination = examined(saved(found))
    segmentation = highdicom.seg.segread(io.BytesIO(as_dicom(examination, 0)["seg.dcm"]))
    labels = segmentation.get_pixels_by_source_frame(
        found.SOPInstanceUID, [5, 4, 3, 2, 1], combine_segments=True
    )
    assert np.array_equal(labels, shown_labels(examination))


@pytest.mark.filterwarnings("ignore:Invalid value for VR AS")
@pytest.mark.skipif(not shutil.which("dciodvfy") and not os.environ.get("CI"), reason="no dciodvfy")
def test_the_dicom_files_follow_the_standard(study, film, tmp_path):
    name = {"PatientName": "Łoś^Zoë", "SpecificCharacterSet": "ISO_IR 192"}
    careless = dicom(film.pixels, PatientAge="62", PixelSpacing=[0, 0], **name)
    for examination in (study, examined(careless)):
        for content in as_dicom(examination, 0).values():
            (path := tmp_path / "made.dcm").write_bytes(content)
            verdict = subprocess.run(["dciodvfy", path], capture_output=True, check=False).stderr
            assert b"Segmentation" in verdict or b"SCImage" in verdict
            assert [line for line in verdict.splitlines() if line.startswith(b"Error")] == []
    assert pydicom.dcmread(path).PatientName == name["PatientName"]


def test_predict_exports_nothing_that_names_the_patient(prone_zip, tmp_path, capsys):
    (source := tmp_path / "study.zip").write_bytes(prone_zip)
    out = tmp_path / "out"
    assert main(["predict", str(source), "--json", "--export", str(out)]) == 0
    names = {path.name for path in out.iterdir()}
    assert names == {"study.pdf", "study-annotated.png", "study-labels.nii.gz"}
    assert len(capsys.readouterr().out.splitlines()) == 1
    report = PdfReader(out / "study.pdf")
    (text,) = (page.extract_text() for page in report.pages)
    assert all(x in text for x in ("study.zip", f"{date.today()}", "Left lower", DISCLAIMER))
    assert "COVID-19" not in text and not Image.open(out / "study-annotated.png").info
    written = text + str(report.metadata) + str(nibabel.load(out / "study-labels.nii.gz").header)
    assert not any(secret in written for secret in ("Zelda", *SECRETS.values()))


def test_exports_overwrite_nothing_and_only_dicom_gets_dicom(film, tmp_path, capsys):
    (tmp_path / "chest.png").write_bytes(picture(film.pixels))
    (tmp_path / "chest.dcm").write_bytes(dicom(film.pixels))
    (tmp_path / "chest.pdf").write_text("mine")
    scans = [str(tmp_path / name) for name in ("chest.png", "chest.dcm")]
    options = ["--model", "graphcovidnet", "--export", str(tmp_path), "--export-dicom"]
    assert main(["predict", *scans, *options, "--title", "Ward 4 <round>"]) == 0
    assert (tmp_path / "chest.pdf").read_text() == "mine"
    made = ("2.pdf", "2-annotated.png", "3.pdf", "3-annotated.png", "3-seg.dcm", "3-capture.dcm")
    assert {path.name for path in tmp_path.glob("chest-*")} == {f"chest-{x}" for x in made}
    assert "Ward 4 <round>" in PdfReader(tmp_path / "chest-2.pdf").pages[0].extract_text()
    remarks = capsys.readouterr().err
    assert "is not DICOM" in remarks and "carry its identifiers" in remarks


def test_dicom_needs_a_folder_to_go_to(capsys):
    assert main(["predict", "film.png", "--export-dicom"]) != 0
    assert "need --export" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "outer"),
    [
        ("ward/export/Doe John/IM1", "export"),
        ("ward/export [series 2]", "export"),
        ("ward/Doe [2020]/ct [series 2]", "ct"),
        ("ward/film [1].png", "film [1].png"),
    ],
)
def test_an_export_is_named_after_the_file_that_was_given(name, outer):
    assert outer_name(name, {"ward/export", "ward/film [1].png"}.__contains__) == outer


def test_the_font_says_what_it_cannot_print():
    assert unprintable("Łódź Пример Δ") == "" and unprintable("a胸b胸") == "胸"


def test_a_prior_of_another_patient_or_a_later_day_is_pointed_out(study, ct):
    def notes(**tags):
        return " ".join(
            prior_notes(study, replace(study, entry=entry(ct_dicom(ct.hounsfield, **tags))))
        )

    assert "different patients" in notes(PatientID="other")
    assert "the later of the two" in notes(StudyDate="19990101")
    assert "header" not in notes(StudyDate="19800101")
