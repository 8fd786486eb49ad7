import numpy as np
import pytest
from sklearn import metrics

from covidviz.metrics.classification import at_threshold, confusion, full_report, paired_difference
from covidviz.metrics.figures import calibration_error
from covidviz.metrics.intervals import with_intervals


def test_the_report_agrees_with_scikit_learn():
    random, labels = np.random.default_rng(0), ["a", "b", "c"]
    truth, probabilities = random.choice(labels, 200), random.dirichlet([1, 1, 1], 200)
    called = np.array(labels)[probabilities.argmax(1)]
    report = full_report(truth, probabilities, labels)
    expected = metrics.precision_recall_fscore_support(truth, called, average="macro")[:3]
    assert [report[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    assert report["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(truth, called)
    )
    assert report["auc"] == pytest.approx(
        metrics.roc_auc_score(truth, probabilities, multi_class="ovr")
    )
    assert np.array_equal(confusion(truth, called, labels), metrics.confusion_matrix(truth, called))


def test_calibration_error():
    assert calibration_error(
        np.array([True, False, False, False]), np.array([0.95, 0.95, 0, 0])
    ) == pytest.approx(0.225)


def test_many_scans_of_few_patients_give_a_wide_interval():
    right = np.repeat([1.0, 0, 1, 1, 0], 40)

    def width(patients):
        figure = with_intervals(lambda rows: {"x": right[rows].mean()}, patients)["x"]
        return figure["high"] - figure["low"]

    assert width(np.repeat(range(5), 40)) > 4 * width(np.arange(200))


def test_the_paired_test_counts_patients_not_scans():
    better, worse = np.ones(40, bool), np.arange(40) >= 20
    assert paired_difference(better, worse, np.arange(40))["p_value"] < 0.001
    assert paired_difference(better, worse, np.arange(40) // 20)["p_value"] == 1


def test_predictive_values_follow_the_prevalence():
    positive, scores = np.repeat([True, False], 10), np.array([1] * 9 + [0] * 10 + [1])
    assert at_threshold(positive, scores, 0.5, 0.1)["Positive predictive value"] == pytest.approx(
        0.5
    )
