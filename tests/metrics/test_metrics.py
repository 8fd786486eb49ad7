import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from covidviz.metrics import intervals
from covidviz.metrics.classification import (
    at_threshold,
    class_figures,
    confusion,
    full_report,
    overall_figures,
    paired_auc_difference,
    paired_difference,
    predictive_values,
    threshold_for,
)
from covidviz.metrics.figures import Resamples
from covidviz.metrics.intervals import with_intervals


def test_the_report_agrees_with_scikit_learn():
    random, labels = np.random.default_rng(0), ["a", "b", "c"]
    truth, probabilities = random.choice(labels, 200), random.dirichlet([1, 1, 1], 200)
    called = np.array(labels)[probabilities.argmax(1)]
    report = full_report(truth, probabilities, labels)
    expected = metrics.precision_recall_fscore_support(truth, called, average="macro")[:3]
    names = ("mean_precision", "balanced_accuracy", "mean_f1")
    assert [report[name] for name in names] == pytest.approx(expected)
    assert report["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(truth, called)
    )
    assert report["mean_auc"] == pytest.approx(
        metrics.roc_auc_score(truth, probabilities, multi_class="ovr")
    )


def test_confusion_has_a_row_for_each_true_label_in_the_given_order():
    counts = confusion(np.array([*"aab"]), np.array([*"abb"]), ("b", "c", "a"))
    assert counts.tolist() == [[1, 0, 0], [0, 0, 0], [1, 0, 1]]


def test_calibration_error():
    positive, stated = np.array([True, False, False, False]), np.array([0.95, 0.95, 0, 0])
    assert Resamples.once(4).calibration_error(positive, stated).value == pytest.approx(0.225)


def test_a_weight_counts_as_that_many_copies_of_a_scan():
    random = np.random.default_rng(0)
    truth, weights = random.integers(0, 3, 60), random.integers(0, 4, (60, 5))
    probabilities = random.dirichlet([1, 1, 1], 60).round(1)  # with ties

    def figures(scans, rows):
        given = scans, truth[rows], probabilities[rows], "abc"
        error = scans.calibration_error(truth[rows] == 0, probabilities[rows, 0])
        return overall_figures(*given) | class_figures(*given) | {"error": error}

    at_once = figures(Resamples(weights.astype(float)), np.arange(60))
    for number, times in enumerate(weights.T):
        rows = np.repeat(np.arange(60), times)
        for name, estimate in figures(Resamples.once(len(rows)), rows).items():
            assert at_once[name].values[number] == pytest.approx(estimate.value)
        expected = metrics.roc_auc_score(truth[rows] == 0, probabilities[rows, 0])
        assert at_once["auc_a"].values[number] == pytest.approx(expected)


def test_resamples_taken_in_pieces_give_the_same_intervals(monkeypatch):
    scores = np.random.default_rng(0).random(50)

    def found():
        return with_intervals(lambda x: {"auc": x.auc(np.arange(50) < 20, scores)}, np.arange(50))

    whole = found()
    monkeypatch.setattr(intervals, "_MOST_WEIGHTS", 500)
    assert found() == whole


def test_many_scans_of_few_patients_give_a_wide_interval():
    right = np.repeat([1.0, 0, 1, 1, 0], 40)

    def width(patients):
        figure = with_intervals(lambda scans: {"x": scans.mean(right)}, patients)["x"]
        return figure["high"] - figure["low"]

    assert width(np.repeat(range(5), 40)) > 4 * width(np.arange(200))


def test_the_paired_test_counts_patients_not_scans():
    better, worse = np.ones(40, bool), np.arange(40) >= 20
    assert paired_difference(better, worse, np.arange(40))["p_value"] < 0.001
    assert paired_difference(better, worse, np.arange(40) // 20)["p_value"] == 1


def test_predictive_values_follow_the_prevalence():
    positive, scores = np.repeat([True, False], 10), np.array([1] * 9 + [0] * 10 + [1])
    rates = at_threshold(Resamples.once(20), positive, scores, 0.5)
    values = predictive_values(rates["sensitivity"].value, rates["specificity"].value, 0.1)
    assert [*values.values()] == pytest.approx([0.5, 81 / 82])


@pytest.mark.parametrize(("wanted", "threshold"), [(0.7, 3), (0.71, 2), (1, 0), (0.01, 9)])
def test_the_threshold_is_the_highest_that_reaches_the_sensitivity(wanted, threshold):
    assert threshold_for(wanted, np.arange(10.0)) == threshold


def test_a_gap_in_auc_is_measured_on_pairs():
    positive, noise = np.arange(200) < 100, np.random.default_rng(0).normal(size=200)
    found = paired_auc_difference(
        positive, noise + 1.2 * positive, noise + positive, np.arange(200)
    )
    assert 0 < found["low"] < found["difference"] < found["high"] < 0.06


@pytest.mark.parametrize("hits", [0, 1, 8, 15, 16])
def test_a_share_of_independent_scans_gets_the_exact_interval(hits):
    right = np.arange(16) < hits
    found = with_intervals(lambda scans: {"x": scans.share(right)}, np.arange(16))["x"]
    exact = binomtest(hits, 16).proportion_ci()
    assert (found["low"], found["high"]) == pytest.approx(exact, abs=0.025)


def test_all_right_counts_the_patients_that_each_figure_rests_on():
    truth = np.repeat([0, 1], [40, 12])  # four patients of ten scans, and twelve of one
    patients = np.concatenate([np.arange(40) // 10, 4 + np.arange(12)])
    given = truth, np.eye(2)[truth], "ab"
    found = with_intervals(
        lambda x: overall_figures(x, *given) | class_figures(x, *given), patients
    )
    assert all(figure["low"] < 0.8 and figure["high"] == 1 for figure in found.values())
    counts = {"accuracy": 16, "recall_a": 4, "recall_b": 12, "auc_a": 4, "balanced_accuracy": 12}
    for name, count in counts.items():
        assert found[name]["low"] == pytest.approx(0.025 ** (1 / count), abs=1e-4)


def test_a_plain_mean_of_all_right_does_not_collapse():
    found = with_intervals(lambda scans: {"x": scans.mean(np.ones(16))}, np.arange(16))
    assert found["x"] == {"value": 1, "low": 0.7941, "high": 1}


def test_two_models_that_agree_on_few_scans_may_still_differ():
    found = paired_difference(np.ones(16, bool), np.ones(16, bool), np.arange(16))
    assert (found["low"], found["high"]) == pytest.approx((-0.206, 0.206), abs=1e-3)
