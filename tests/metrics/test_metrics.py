import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from covidviz.metrics.classification import at_threshold, confusion, full_report, paired_difference
from covidviz.metrics.figures import calibration_error, share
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


def test_confusion_has_a_row_for_each_true_label_in_the_given_order():
    counts = confusion(np.array([*"aab"]), np.array([*"abb"]), ("b", "c", "a"))
    assert counts.tolist() == [[1, 0, 0], [0, 0, 0], [1, 0, 1]]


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


@pytest.mark.parametrize("hits", [0, 1, 8, 15, 16])
def test_a_share_of_independent_scans_gets_the_exact_interval(hits):
    right = np.arange(16) < hits
    found = with_intervals(lambda rows: {"x": share(right[rows])}, np.arange(16))["x"]
    exact = binomtest(hits, 16).proportion_ci()
    assert (found["low"], found["high"]) == pytest.approx(exact, abs=0.025)


def test_all_right_counts_the_patients_that_each_figure_rests_on():
    truth = np.repeat(["a", "b"], [40, 12])  # four patients of ten scans, and twelve of one
    patients = np.concatenate([np.arange(40) // 10, 4 + np.arange(12)])
    sure = np.column_stack([truth == "a", truth == "b"]).astype(float)
    found = with_intervals(lambda rows: full_report(truth[rows], sure[rows], [*"ab"]), patients)
    assert all(figure["low"] < 0.8 and figure["high"] == 1 for figure in found.values())
    counts = {"accuracy": 16, "recall/a": 4, "recall/b": 12, "auc/a": 4, "balanced_accuracy": 12}
    for name, count in counts.items():
        assert found[name]["low"] == pytest.approx(0.025 ** (1 / count), abs=1e-4)


def test_a_plain_mean_of_all_right_does_not_collapse():
    found = with_intervals(lambda rows: {"x": np.ones(16)[rows].mean()}, np.arange(16))
    assert found["x"] == {"value": 1, "low": 0.7941, "high": 1}


def test_two_models_that_agree_on_few_scans_may_still_differ():
    found = paired_difference(np.ones(16, bool), np.ones(16, bool), np.arange(16))
    assert (found["low"], found["high"]) == pytest.approx((-0.206, 0.206), abs=1e-3)
