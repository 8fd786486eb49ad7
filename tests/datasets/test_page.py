import shutil

from streamlit.testing.v1 import AppTest

from covidviz import settings


def widget(elements, label):
    return next(element for element in elements if label in element.label)


def test_the_page_asks_for_the_column_and_its_audit_follows_the_classes(
    phantoms, tmp_path, monkeypatch
):
    folder = shutil.copytree(phantoms, tmp_path / "films")
    manifest = folder / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("label", "dx"))
    monkeypatch.setenv("COVIDVIZ_DATA", str(folder))
    app = AppTest.from_file(settings.app_folder() / "app.py", default_timeout=180).run()
    app.switch_page("pages/train.py").run()
    widget(app.selectbox, "Dataset").set_value("films").run()
    widget(app.multiselect, "Which column holds the classes?").set_value(["dx"]).run()
    widget(app.button, "Use this").click().run()
    widget(app.text_input, "covid").set_value("ill").run()
    assert app.dataframe[0].value.sum(axis=1).to_dict() == {"ill": 24, "normal": 24}
    assert "--column label=dx" in app.code[0].value and "--merge covid=ill" in app.code[0].value

    widget(app.multiselect, "Classes").set_value(["normal"]).run()
    assert "two classes or more" in app.error[0].value and not app.code
    widget(app.button, "Choose again").click().run()
    assert widget(app.multiselect, "Which column") and not app.dataframe and not app.exception
