import pytest

from tests.ui.apps import checked, start, switch, widget


@pytest.fixture
def data_root(phantoms, monkeypatch):
    monkeypatch.setenv("COVIDVIZ_DATA", str(phantoms))
    return phantoms.name


def test_compare_opens_on_stored_results_and_evaluates_a_dataset(data_root):
    app = start("compare")
    assert app.dataframe[0].value["Outside: AUC"].notna().all()
    switch(app, "Part", "The papers' experiments")
    for name in ("label-leak", "cross-validation", "cnn-baselines", "siamese-ablation"):
        assert len(
            checked(widget(app.selectbox, "Experiment").set_value(name).run()).dataframe[0].value
        )
    switch(app, "Part", "On a dataset")
    checked(widget(app.selectbox, "Dataset").set_value(data_root).run())
    checked(widget(app.button, "Evaluate on 8 scans").click().run())
    assert len(app.dataframe[0].value) == 4 and "specificity" in app.dataframe[0].value
    assert len(switch(app, "Figures", "By class").dataframe[0].value) == 12
