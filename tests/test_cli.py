import csv
import io
import json
import subprocess
import sys

import pytest

from benchmarks.files import picture
from covidviz.cli import main
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import CLASSIFIERS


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
    assert (good["status"], good["modality"], tuple(good["models"])) == ("ok", "cxr", CLASSIFIERS)
    assert good["reading"]["finding"] in ("present", "absent", "inconclusive")
    assert sum(good["models"]["graphcovidnet"]["probabilities"].values()) == pytest.approx(
        1, abs=1e-4
    )


def test_predict_with_one_model_as_csv(capsys, scan):
    assert main(["predict", scan, "--model", "graphcovidnet", "--csv"]) == 0
    (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert row["graphcovidnet"] and row["finding"] and "siamese-vgg16" not in row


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
        (["evaluate", "missing"], "no dataset"),
        (["experiment", "typo", "."], "no experiment"),
    ],
)
def test_mistakes_get_a_message(capsys, arguments, cause):
    assert main(arguments) == 1
    assert cause in capsys.readouterr().err


def test_evaluate_changes_no_card_and_warns_of_training_scans(capsys, phantoms):
    main(
        [
            "train",
            str(phantoms),
            "--model",
            "graphcovidnet",
            "--epochs",
            "1",
            "--draws",
            "8",
            "--name",
            "mine",
        ]
    )
    before = find_checkpoint("mine", "cxr").card
    capsys.readouterr()
    arguments = ["evaluate", str(phantoms), "--model", "mine", "--split", "train", "--json"]
    assert main(arguments) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["seen_in_training"] == record["figures"]["train"]["all"]["scans"] == 32
    assert find_checkpoint("mine", "cxr").card == before
    main([*arguments, "--write-card"])
    assert set(find_checkpoint("mine", "cxr").card.figures) == {"train", "test"}
