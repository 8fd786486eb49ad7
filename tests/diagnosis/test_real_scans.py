"""The shipped checkpoints on real scans, where the data folder is present."""

import json
import shutil

import pytest

from covidviz.cli import main
from covidviz.datasets.dataset import open_dataset
from covidviz.diagnosis.diagnose import diagnose
from covidviz.evaluation.evaluate import observe
from covidviz.evaluation.measures import measure_for
from covidviz.models.checkpoints import find_checkpoint
from covidviz.scans.loader import open_paths
from covidviz.scans.scan import Scan
from covidviz.scans.windows import SOFT_TISSUE_WINDOW, apply_window


def diagnoses(path):
    return [diagnose(entry, models=()) for entry in open_paths([path]).entries]


def test_the_examples_are_read_as_their_modality(data):
    found = diagnoses(data / "examples")
    assert [x.modality for x in found] == ["ct"] * 3 + ["cxr"] * 5
    assert not any(x.synthetic or x.notes for x in found)


def test_clinic_files_are_read(data):
    assert [x.modality for x in diagnoses(data / "uploads" / "chest")] == ["cxr", "cxr", "ct"]


def test_other_scans_and_views_are_refused(data):
    assert {x.status for x in diagnoses(data / "uploads" / "not-chest")} == {"refused"}
    views = [x.status == "refused" for x in diagnoses(data / "uploads" / "other-views")]
    assert sum(views) >= 0.9 * len(views)


def test_ct_studies_from_another_hospital(data):
    covid, normal, pneumonia = diagnoses(data / "uploads" / "ct-series")
    findings = [study.reading.finding for study in (covid, normal, pneumonia)]
    assert findings == ["present", "absent", "present"]
    opened = pneumonia.slices[pneumonia.opening_slice]
    assert opened.inspection.lungs.mean() > 0.05 and opened.opacity.any()


def test_no_slice_of_a_study_is_read_in_a_soft_tissue_window(data):
    (study,) = open_paths([data / "uploads" / "ct-series" / "normal"]).entries
    for one in study.slices[::4]:
        pixels = apply_window(one.load().hounsfield, SOFT_TISSUE_WINDOW)
        assert diagnose(Scan("soft", pixels), models=()).status == "refused"


def test_the_cards_figures_are_those_of_the_stored_weights(data):
    external = [s for s in open_dataset([data / "cxr"]).readable if s.split == "external"]
    checkpoints = [find_checkpoint(name, "cxr") for name in ("reading",)]
    for outcomes in observe([measure_for(x) for x in checkpoints], external, "cxr"):
        stored = outcomes.measure.checkpoint.card.headline("external").figures
        for name, figure in outcomes.figures()["external"]["all"].figures.items():
            assert figure.value == pytest.approx(stored[name].value, abs=0.02)


def test_the_input_check_is_measured_on_both_modalities_at_once(data, tmp_path, capsys):
    for name in ("ct-covid.png", "ct-non-covid.png", "xray-covid.png", "xray-normal-adult.png"):
        (folder := tmp_path / "mixed" / name.partition("-")[0]).mkdir(parents=True, exist_ok=True)
        shutil.copy(data / "examples" / name, folder)
    main(["evaluate", str(tmp_path / "mixed"), "--model=input-check", "--split=all", "--json"])
    figures = json.loads(capsys.readouterr().out)["figures"]["test"]["all"]["figures"]
    assert figures["refused"]["value"] == 0
