import pytest

from covidviz.datasets.labels import clear_class, match_labels

XRAY, CT = ["covid", "normal", "pneumonia"], ["covid", "non-covid"]
NOT_COVID = [
    *("sars-cov-2 negative", "covid-free", "ct_noncovid", "COVID-19 Negative", "covid19neg"),
    *("negative for covid", "without covid", "NonCOVID", "covid pcr negative", "covid-"),
]


@pytest.mark.parametrize("name", NOT_COVID)
def test_a_denial_is_not_the_disease(name):
    assert match_labels([name], CT) == {name: "non-covid"}
    assert match_labels([name], XRAY) == {name: None}
    assert clear_class(["covid", name]) == name


@pytest.mark.parametrize(
    ("name", "on_xray", "on_ct"),
    [
        ("covid-19", "covid", "covid"),
        ("SARS-CoV-2 positive", "covid", "covid"),
        ("covid pneumonia", "covid", "covid"),
        ("viral pneumonia", "pneumonia", None),
        ("non-covid pneumonia", "pneumonia", None),
        ("neumonía", "pneumonia", None),
        ("no_findings", "normal", "non-covid"),
        ("clear", "normal", "non-covid"),
        ("normal", "normal", "non-covid"),
        ("opacity", None, "covid"),
        ("lung_opacity", None, None),
        ("abnormal", None, None),
        ("unhealthy", None, None),
        ("no pneumonia", None, None),
        ("pneumonia-free", None, None),
        ("suspected covid", None, None),
        ("covid without pneumonia", None, None),
        ("No Lung Opacity / Not Normal", None, None),
        ("no-lung", None, None),
    ],
)
def test_names_are_matched_only_where_their_meaning_is_clear(name, on_xray, on_ct):
    assert (match_labels([name], XRAY)[name], match_labels([name], CT)[name]) == (on_xray, on_ct)


def test_a_users_own_labels_are_matched_by_meaning():
    matched = match_labels(
        ["normal", "covid", "pneumonia"], ["healthy", "covid-19", "viral pneumonia"]
    )
    assert matched == {"normal": "healthy", "covid": "covid-19", "pneumonia": None}


@pytest.mark.parametrize(
    ("names", "clear"),
    [
        (["healthy", "sick"], "healthy"),
        (["Effusion", "No Finding"], "No Finding"),
        (["clear", "opacity", "no-lung", "unknown"], "clear"),
        (["negative", "positive"], "negative"),
        (["case", "control"], "control"),
        (["no pneumonia", "pneumonia"], "no pneumonia"),
        (["covid", "non-covid", "normal"], "normal"),
        (["abnormal", "healthy controls"], "healthy controls"),
        (["covid", "non-covid pneumonia"], None),
        (["not normal", "unclear", "unhealthy"], None),
        (["healthy", "normal", "covid"], None),
        (["a", "b"], None),
    ],
)
def test_the_clear_class_goes_by_meaning(names, clear):
    assert clear_class(names) == clear
