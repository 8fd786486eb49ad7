import csv
import io
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import covidviz
from covidviz.cli import main
from covidviz.datasets.phantom_set import phantom_set
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.inspection import Inspection
from covidviz.evaluation.questions import OPACITY, Question
from covidviz.models.checkpoints import find_checkpoint

THREE = ("covid", "normal", "pneumonia")
FOUR = ("covid", "normal", "pneumonia_bac", "pneumonia_vir")
SCORES = [0.1, 0.7, 0.2, 0.4, 0.1, 0.9, 0.45, 0.3, 0.6, 0.8, 0.2, 0.7]  # by patient


def values(record, split="test", source="all"):
    return {x: y["value"] for x, y in record["figures"][split][source]["figures"].items()}


def refusal(capsys, *arguments):
    assert main(["evaluate", *map(str, arguments)]) == 1
    return capsys.readouterr().err


def outside(folder, header="path,opacity", row="{0}.png,{1}", encoding="utf-8"):
    lines = [
        header,
        *(row.format(n, x, round(1 - x, 2), round(x * 100)) for n, x in enumerate(SCORES)),
    ]
    (path := folder.parent / "resnet.csv").write_text("\n".join(lines), encoding)
    return path


def test_a_figure_has_one_value_whatever_the_question(evaluate, films):
    own, opacity, classes, covid = (
        values(evaluate(films, "--model=graphcovidnet", *more)["graphcovidnet"])
        for more in ([], *([f"--question={x}"] for x in ("opacity", "classes", "covid")))
    )
    assert own == classes and opacity.items() < own.items()
    assert {"auc", "sensitivity", "specificity"} <= {*opacity} and "accuracy" not in opacity
    assert covid["auc_covid"] == own["auc_covid"] and "auc" not in covid


def test_a_four_class_model_is_merged_into_the_shipped_classes(
    evaluate, films, own_model, tmp_path
):
    own_model("four", FOUR)
    models = "--model=four", "--model=graphcovidnet", f"--scans-csv={tmp_path / 'scans.csv'}"
    found = evaluate(films, *models, "--question=classes")
    assert values(found["four"]).keys() == values(found["graphcovidnet"]).keys()
    row = next(csv.DictReader((tmp_path / "scans.csv").read_text("utf-8-sig").splitlines()))
    assert sum(float(row[f"four P({x})"]) for x in THREE) == pytest.approx(1, abs=1e-5)
    shown = row["path"], row["patient"], row["split"], row["four seen in training"]
    assert shown == (str(films / "4.png"), "p4", "test", "False")


def test_an_output_that_fits_no_class_is_asked_about(evaluate, films, own_model, capsys):
    own_model("mine", (*THREE, "tb"))
    arguments = films, "--model=mine", "--model=graphcovidnet", "--question=classes"
    assert "--map 'tb=covid'" in refusal(capsys, *arguments)
    assert "accuracy" in values(evaluate(*arguments, "--map=tb=none")["mine"])
    assert "can't tell" in refusal(capsys, films, "--model=reading", "--question=covid")


def test_training_scans_are_left_out_of_figures_and_cards(evaluate, films, own_model, capsys):
    before = own_model("mine", THREE, [films / "4.png", films / "5.png"]).card
    record = evaluate(films, "--model=mine")["mine"]
    assert (record["seen_in_training"], record["figures"]["test"]["all"]["scans"]) == (2, 4)
    assert "2 of 8 scans" in evaluate.remarks and find_checkpoint("mine", "cxr").card == before
    assert (
        evaluate(films, "--model=mine", "--include-seen")["mine"]["figures"]["test"]["all"]["scans"]
        == 6
    )
    evaluate(films, "--model=mine", "--write-card")
    assert find_checkpoint("mine", "cxr").card.headline("test").scans == 4
    assert "--include-seen" in refusal(capsys, films, "--write-card", "--include-seen")


def test_a_dataset_without_splits_is_evaluated_whole(evaluate, phantoms, own_model):
    own_model("mine", ("covid", "normal"), [phantoms / "00-0.png"])
    record = evaluate(phantoms, "--model=mine")["mine"]
    assert "names no splits. All 48" in evaluate.remarks
    assert record["seen_in_training"] == 4  # the patient's other films go with it
    assert record["figures"]["test"]["all"]["scans"] == 44


def test_scans_that_diagnose_would_refuse_are_listed(evaluate, films):
    Image.new("L", (224, 224), 90).save(films / "4.png")
    found = evaluate(films, "--model=graphcovidnet", "--model=input-check")
    (refused,) = found["graphcovidnet"]["refused"]
    assert refused["path"] == str(films / "4.png") and "blank" in refused["reason"]
    assert values(found["input-check"])["refused"] == pytest.approx(1 / 6, abs=1e-4)
    assert "would refuse 1" in evaluate.remarks


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"header": "file;P(normal);P(covid)", "row": "{0}.png;{2};{1}", "encoding": "utf-8-sig"},
        {"header": ",Image,label,prob_Normal,prob_Pneumonia", "row": "{0},{0},x,{2},{1}"},
        {"header": "path,score", "row": "C:\\scans\\films\\{0}.png,{3}%"},
    ],
)
def test_an_outside_model_is_measured_from_its_predictions(evaluate, films, form):
    found = evaluate(films, "--predictions", outside(films, **form), "--question=opacity")
    assert [*found] == ["resnet"] and [*found["resnet"]["figures"]] == ["test", "external"]
    figures = values(found["resnet"])
    expected = {"auc": 7 / 9, "sensitivity": 2 / 3, "specificity": 2 / 3}
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,covid,normal\n4.png,2.5,-1", "line 2: the probability '2.5'"),
        ("path,covid,normal\n4.png,0.9,0.9", "add up to 1.80"),
        ("path,opacity\n4.png,0.1\n4.png,0.2", "line 3: an earlier line"),
        ("path,opacity\nother.png,0.1", "none of this dataset's scans"),
        ("path,label\n4.png,covid", "no file of predictions"),
    ],
)
def test_bad_predictions_get_a_message(capsys, films, tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    assert cause in refusal(capsys, films, "--predictions", tmp_path / "bad.csv")


def test_the_template_can_be_filled_in_and_brought_back(evaluate, capsys, films, tmp_path):
    assert main(["evaluate", str(films), "--template"]) == 0
    (path := tmp_path / "mine.csv").write_text(text := capsys.readouterr().out, newline="")
    assert len([*csv.DictReader(io.StringIO(text))]) == 12
    assert "no probabilities yet" in refusal(capsys, films, "--predictions", path)
    path.write_text(text.replace(",,", ",0.3,0.7", 5), newline="")
    assert evaluate(films, "--predictions", path)["mine"]["figures"]["test"]["all"]["scans"] == 5
    assert "no answer to measure for 3" in evaluate.remarks


def test_a_threshold_is_chosen_on_val_and_measured_on_test(evaluate, films):
    found = evaluate(films, "--predictions", outside(films), "--sensitivity=0.9")["resnet"]
    threshold = found["threshold"]
    assert (threshold["value"], threshold["positives"]) == (pytest.approx(0.4), 2)
    specificity = threshold["figures"]["test"]["figures"]["specificity"]
    assert specificity["low"] < specificity["value"] == 0.3333 < specificity["high"]


def test_python_gives_the_figures_of_the_command(evaluate, films):
    path = outside(films, "path,Lung Opacity,No Finding", "{0}.png,{1},{2}")
    record = evaluate(films, "--predictions", path, "--sensitivity=0.9")["resnet"]
    table = covidviz.evaluate(str(films), predictions=pd.read_csv(path), sensitivity=0.9)
    row = table.iloc[0]
    assert {name: row[name] for name in values(record)} == values(record)
    assert [*table["split"]] == ["test", "external"] and row["specificity_at_threshold"] == 0.3333


def test_ct_classes_of_either_name_are_one_and_each_model_runs_once(
    evaluate, tmp_path, monkeypatch
):
    folder = shutil.copytree(phantom_set("ct", patients=4, scans_each=1), tmp_path / "ct")
    labels = ("clear", "opacity", "non-covid", "covid")
    rows = (f"{n:02}-0.png,{label},{'ab'[n // 2]}" for n, label in enumerate(labels))
    (folder / "manifest.csv").write_text("\n".join(["path,label,source", *rows]))
    runs, through = Counter(), Inspection.through

    def counting(inspection, checkpoint, run):
        return through(inspection, checkpoint, lambda x: runs.update([checkpoint.name]) or run(x))

    monkeypatch.setattr(Inspection, "through", counting)
    names = ("reading", "lesion-finder", "siamese-vgg16")
    found = evaluate(folder, *(f"--model={name}" for name in names))
    assert {*runs.values()} == {4} and all("auc" in values(found[name]) for name in names)
    vgg = values(found["siamese-vgg16"])
    assert vgg["recall_covid"] == vgg["sensitivity"] and "verification_auc" in vgg


def test_beside_normal_scans_non_covid_is_not_taken_for_clear():
    samples = [Sample(Path(x), x, "a", x) for x in ("covid", "non-covid", "normal")]
    assert Question().match(samples, OPACITY)["non-covid"] is None
    assert Question().match(samples[:2], OPACITY)["non-covid"] == "clear"
