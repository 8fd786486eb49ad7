import json

import pytest
import timm

from covidviz import settings
from covidviz.cli import main
from covidviz.datasets.dataset import open_dataset
from covidviz.errors import CovidvizError
from covidviz.evaluation.comparison import compare, shared_labels
from covidviz.evaluation.evaluate import relabel
from covidviz.models import imagenet
from covidviz.models.checkpoints import find_checkpoint
from covidviz.papers.experiments import EXPERIMENTS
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


def test_weights_that_can_not_be_fetched_are_reported_and_never_random(
    capsys, phantoms, monkeypatch
):
    def offline(*arguments, **options):
        print("Downloading")  # as torch does; the JSON must survive it
        raise imagenet.NoWeightsError("offline")

    monkeypatch.setattr(timm, "create_model", offline)
    monkeypatch.setattr(imagenet, "load_imagenet_into", offline)
    assert all(
        "could not be fetched" in row["note"]
        for row in run(capsys, "cnn-baselines", phantoms)["rows"]
    )
    rows = run(capsys, "siamese-ablation", phantoms, "--epochs", "1")["rows"]
    assert ["accuracy" in row for row in rows] == [True, False, False, False] * 2


def test_every_experiment_has_a_stored_result_that_the_docs_give():
    results = stored_results()
    assert {result.experiment for result in results} == set(EXPERIMENTS)
    docs = (settings.app_folder() / "docs" / "papers.md").read_text(encoding="utf-8")
    assert all(result.command in docs for result in results)


def test_three_class_models_are_compared_as_covid_against_the_rest(phantoms):
    checkpoints = [find_checkpoint(name, "cxr") for name in ("graphcovidnet", "siamese-alexnet")]
    labels = shared_labels(checkpoints, covid_or_not=True)
    samples = relabel(open_dataset([phantoms]).readable[:8], labels, {})
    found = compare(checkpoints, samples, labels)
    assert found.probabilities["graphcovidnet"].sum(1) == pytest.approx([1] * 8)
    assert {row["class"] for row in found.table()} == {"all", "covid", "non-covid"}
    assert found.seen_in_training == {"graphcovidnet": 0, "siamese-alexnet": 0}
    with pytest.raises(CovidvizError, match="different classes"):
        shared_labels([checkpoints[0], find_checkpoint("graphcovidnet", "ct")], covid_or_not=False)
