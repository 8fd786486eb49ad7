import json
import os
import shutil
import subprocess

import pytest
import timm

from covidviz import settings
from covidviz.cli import main
from covidviz.jobs.runs import all_runs
from covidviz.models.pretrained import NoWeightsError, Pretrained
from covidviz.papers.experiments import EXPERIMENTS, check_experiment
from covidviz.papers.options import Experiment
from covidviz.papers.results import stored_results


def run(capsys, name, dataset, *more):
    assert main(["experiment", name, str(dataset), "--size", "64", "--json", *more]) == 0
    return json.loads(capsys.readouterr().out)


def test_node_labels_alone_make_graphcovidnet_perfect(capsys, phantoms):
    result = run(capsys, "label-leak", phantoms, "--epochs", "3")
    assert result["with_node_labels"] == 1 and result["without_node_labels"] < 0.9


@pytest.mark.parametrize(("name", "rows"), [("cross-validation", 1), ("training-share", 9)])
def test_graph_experiments_give_a_table_and_a_figure(capsys, phantoms, name, rows):
    result = run(capsys, name, phantoms, "--epochs", "1")
    assert len(result["rows"]) == rows and result["plots"][0]["series"]
    assert "1 epochs" in result["setting"] and str(phantoms) not in result["command"]


def test_an_experiment_keeps_to_the_splits_that_are_named(capsys, phantoms):
    result = run(capsys, "cross-validation", phantoms, "--epochs", "1", "--split", "train")
    assert result["setting"].startswith("32 of 32 scans")


@pytest.fixture
def offline(monkeypatch):
    def fail(*arguments, **options):
        print("Downloading")  # as torch does; the JSON must survive it
        raise NoWeightsError("offline")

    monkeypatch.setattr(timm, "create_model", fail)
    monkeypatch.setattr(Pretrained, "fetch", fail)


@pytest.mark.parametrize("name", ["cnn-baselines", "siamese-results"])
def test_an_experiment_that_ran_nothing_has_failed(capsys, phantoms, offline, name):
    assert main(["experiment", name, str(phantoms), "--size", "64"]) == 1
    (failed,) = all_runs()
    assert failed.status.state == "failed" and "could not be fetched" in failed.status.message


def test_weights_that_can_not_be_fetched_are_reported_and_never_random(capsys, phantoms, offline):
    rows = run(capsys, "siamese-ablation", phantoms, "--epochs", "1")["rows"]
    assert ["accuracy" in row for row in rows] == [True, False, False, False] * 2


def test_classes_are_matched_by_meaning_before_anything_is_queued(capsys, phantoms, tmp_path):
    for path in phantoms.glob("*-0.png"):
        folder = tmp_path / "films" / ("Healthy", "COVID-19")[int(path.stem[:2]) % 2]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    check_experiment(Experiment(name="siamese-results"), [tmp_path / "films"])
    assert main(["experiment", "siamese-results", str(folder.parent), "--merge=healthy=tb"]) == 1
    assert "found covid, tb" in capsys.readouterr().err and not all_runs()


@pytest.mark.skipif(os.name == "nt", reason="the script needs a POSIX shell")
def test_the_script_makes_every_stored_result(tmp_path):
    script = shutil.copy(settings.PACKAGE / "papers" / "measured" / "measure.sh", tmp_path)
    echoing = f'covidviz() {{ echo "$@"; }}; export -f covidviz; bash "{script}"'
    subprocess.run(["bash", "-c", echoing], env=os.environ | {"COVIDVIZ_DATA": "."}, check=True)
    made = {(*sorted(path.read_text().split()),) for path in tmp_path.glob("*.json")}
    results = stored_results()
    assert made == {(*sorted([*x.command.split()[1:], "--json"]),) for x in results}
    assert {result.experiment for result in results} == set(EXPERIMENTS)
