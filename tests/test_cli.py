import csv
import io
import json
import subprocess
import sys

import pytest

from benchmarks.files import picture, zipped
from covidviz.cli import main
from covidviz.datasets.store import stored_datasets
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.models.families import shipped_classifiers
from covidviz.scans.phantom import draw_phantom


@pytest.fixture
def scan(tmp_path, film):
    (tmp_path / "film.png").write_bytes(picture(film.pixels))
    return str(tmp_path / "film.png")


def imported_by(code):
    listing = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", listing], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_help_imports_no_torch():
    assert not {"torch", "numpy"} & imported_by("from covidviz.cli import main; main(['--help'])")


def test_the_first_page_imports_no_torch():
    assert "torch" not in imported_by("import covidviz.ui.navigation, covidviz.ui.intake")


def test_training_imports_neither_streamlit_nor_pydicom():
    assert not {"streamlit", "pydicom"} & imported_by("import covidviz.jobs.work")


def test_predict_carries_on_past_a_bad_file(capsys, scan):
    assert main(["predict", "missing.png", scan, "--json"]) == 1
    bad, good = map(json.loads, capsys.readouterr().out.splitlines())
    assert bad == {"file": "missing.png", "status": "error", "reason": "There is no such file."}
    assert (good["status"], good["modality"]) == ("ok", "cxr")
    assert tuple(good["models"]) == shipped_classifiers("cxr")
    assert good["reading"]["finding"] != "absent" and good["reading"]["score"] > 0.5  # ground glass
    assert sum(good["models"]["graphcovidnet"]["probabilities"].values()) == pytest.approx(
        1, abs=1e-4
    )


@pytest.mark.parametrize(("patches", "finding"), [(0, "absent"), (20, "present")])
def test_predict_with_one_model_as_csv(capsys, tmp_path, patches, finding):
    (tmp_path / "film.png").write_bytes(picture(draw_phantom(patches=patches).xray(600).pixels))
    assert main(["predict", str(tmp_path / "film.png"), "--model", "graphcovidnet", "--csv"]) == 0
    (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert row["finding"] == finding and "siamese-vgg16" not in row
    shares = {x: float(row[f"graphcovidnet P({x})"]) for x in ("covid", "normal", "pneumonia")}
    assert row["graphcovidnet"] == max(shares, key=shares.get)


def test_a_file_name_can_not_steer_the_terminal(capsys):
    main(["predict", "\x1b[2Jname"])
    assert "\\x1b[2Jname" in capsys.readouterr().out


def test_graph_at_native_size(capsys, scan, film):
    assert main(["graph", scan, "--native", "--json"]) == 0
    record, graph = json.loads(capsys.readouterr().out), edge_graph(film.pixels).graph
    assert (record["nodes"], record["directed_edges"]) == (
        graph.node_count,
        graph.directed_edge_count,
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["graph", "missing.png"], "no such file"),
        (["predict", "a.png", "--model", "typo"], "no model named 'typo'"),
        (["train", "missing"], "no dataset"),
        (["train", ".", "--epochs", "0"], "epochs"),
        (["train", ".", "--recipe", "typo"], "no recipe"),
        (["dataset", "missing"], "no dataset"),
        (["evaluate", "missing"], "no dataset"),
        (["experiment", "typo", "."], "no experiment"),
    ],
)
def test_mistakes_get_a_message(capsys, arguments, cause):
    assert main(arguments) == 1
    assert cause in capsys.readouterr().err


@pytest.fixture
def misspelt(phantoms, tmp_path):
    """A zip of class folders in which `test` has "normals", and one file is damaged."""
    files = {"train/covid/lost.png": b"<html>404</html>"}
    for path in sorted(phantoms.glob("*-0.png")):
        patient = int(path.stem[:2])
        split = "test" if patient < 2 else "train"
        label = "covid" if patient % 2 else "normal" + "s" * (split == "test")
        files[f"{split}/{label}/{path.name}"] = path.read_bytes()
    (tmp_path / "films.zip").write_bytes(zipped(files))
    return tmp_path / "films.zip"


def test_dataset_lists_every_scan_and_imports_no_torch(capsys, misspelt):
    arguments = ["dataset", str(misspelt), "--merge", "normals=normal", "--json"]
    assert main(arguments) == 0
    record = json.loads(capsys.readouterr().out)
    first = str(misspelt / "test/covid/01-0.png")
    assert len(record["scans"]) == 12 and record["counts"]["normal"] == {
        "train": 4,
        "val": 1,
        "test": 1,
    }
    assert record["scans"][0] == {
        "path": first,
        "label": "covid",
        "patient": first,
        "split": "test",
        "source": "films",
    }
    assert [x["path"] for x in record["unreadable"]] == [str(misspelt / "train/covid/lost.png")]
    assert "torch" not in imported_by(f"from covidviz.cli import main; main({arguments})")


def test_train_prints_the_audit_and_refuses_a_class_that_it_can_not_learn(capsys, misspelt):
    arguments = [
        "train",
        str(misspelt),
        "--model",
        "graphcovidnet",
        "--epochs",
        "1",
        "--draws",
        "8",
    ]
    assert main(arguments) == 1
    assert "The class 'normals'" in capsys.readouterr().err
    main(["dataset", str(misspelt), "--merge", "normals=normal"])
    audit = capsys.readouterr().out
    assert audit.startswith("12 scans, 2 classes") and "lost.png" in audit
    assert main([*arguments, "--merge", "normals=normal"]) == 0
    assert capsys.readouterr().out.startswith(audit)


def test_evaluate_keeps_no_copy_of_a_zip(misspelt, home, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    command = [sys.executable, "-m", "covidviz", "evaluate", misspelt, "--model", "graphcovidnet"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "test, all (2 scans)" in done.stdout
    assert not stored_datasets() and not [*home.rglob("*.png"), *scratch.rglob("*.png")]
