import shutil

import pytest
from streamlit.testing.v1 import AppTest

from benchmarks.files import SECRETS, ct_dicom, dicom, picture, zipped
from covidviz import DISCLAIMER, settings
from covidviz.diagnosis import diagnose
from covidviz.models.checkpoints import find_checkpoint, free_folder, trained_checkpoints
from covidviz.ui.feedback import plain


def start(page=None):
    app = AppTest.from_file(settings.app_folder() / "app.py", default_timeout=180).run()
    return checked(app.switch_page(f"pages/{page}.py").run() if page else app)


def checked(app):
    assert not app.exception
    return app


def html(app):
    return " ".join(element.proto.body for element in app.get("html"))


def drop(app, files):
    uploads = [(name, content, "application/octet-stream") for name, content in files.items()]
    return checked(app.file_uploader[0].set_value(uploads).run())


def widget(elements, label):
    return next(element for element in elements if element.label.startswith(label))


def switch(app, label, value):
    return checked(widget(app.segmented_control, label).set_value(value).run())


@pytest.fixture
def data_root(phantoms, monkeypatch):
    monkeypatch.setenv("COVIDVIZ_DATA", str(phantoms))
    return phantoms.name


def test_offline_the_gallery_says_so_and_offers_the_phantom():
    app = start()
    assert DISCLAIMER in html(app) and "offline" in app.info[0].value
    checked(widget(app.button, "Phantom X-ray, ground glass").click().run())
    assert "Opacities such as pneumonia causes" in html(app) and "synthetic" in html(app)
    assert html(app).count('class="card"') == 4 and "label leak" in html(app)
    assert "healthy" not in html(app).casefold()


def test_a_bad_file_clears_the_previous_result(film):
    app = drop(start(), {"film.png": picture(film.pixels)})
    assert 'class="reading' in html(app)
    drop(app, {"letter.pdf": b"%PDF-1.4"})
    assert "This is a PDF" in app.error[0].value and 'class="reading' not in html(app)


def test_a_refused_scan_still_shows_its_edges_and_graph(film):
    app = drop(start(), {"knee": dicom(film.pixels, Modality="MR")})
    assert "MR image" in app.warning[0].value and 'class="card"' not in html(app)
    assert "Prewitt edge map" in html(app) and len(app.get("plotly_chart")) == 3


def test_a_study_opens_on_its_worst_slice_and_no_widget_reruns_a_model(phantom, monkeypatch, home):
    study = {f"{h}": ct_dicom(phantom.ct_slice(h).hounsfield, -h) for h in (0.2, 0.25, 0.3, 0.55)}
    app = drop(start(), {"study.zip": zipped(study)})
    assert app.slider[0].value == 4
    monkeypatch.setattr(diagnose, "ask", pytest.fail)
    checked(app.slider[0].set_value(2).run())
    switch(app, "Window", "Soft tissue")
    checked(widget(app.toggle, "Invert").set_value(True).run())
    shown = html(app) + "".join(str(chart.proto) for chart in app.get("plotly_chart"))
    assert not any(secret in shown for secret in SECRETS.values())
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_many_scans_give_a_table_and_names_stay_text(film):
    app = drop(start(), {"<img src=x>.png": picture(film.pixels), "empty.png": b""})
    table = app.dataframe[0].value
    assert (
        table["file"].tolist() == ["<img src=x>.png", "empty.png"] and "empty" in table["note"][1]
    )
    assert "&lt;img src=x&gt;" in html(app) and "<img src=x>" not in html(app)
    assert plain("![a](b) :red[c] *d*") == "\\!\\[a\\](b) :\u2060red\\[c\\] \\*d\\*"


def test_two_scans_are_compared_by_the_verification_head(film):
    app = drop(start(), {"film.png": picture(film.pixels)})
    checked(widget(app.selectbox, "Second scan").set_value("film.png").run())
    assert widget(app.metric, "Distance").value == "0.0"


def test_own_models_answer_without_changing_the_reading_and_a_damaged_one_is_named(film):
    def banner(app):
        return next(x.proto.body for x in app.get("html") if 'class="reading' in x.proto.body)

    before = banner(drop(start(), {"film.png": picture(film.pixels)}))
    for name in ("mine", "broken"):
        folder = shutil.copytree(
            find_checkpoint("graphcovidnet", "cxr").folder, free_folder(name, "cxr")
        )
    (folder / "weights.safetensors").write_bytes(b"junk")
    app = drop(start(), {"film.png": picture(film.pixels)})
    assert banner(app) == before and html(app).count('class="card"') == 5
    assert "cxr-broken" in app.error[0].value

    app = switch(start("train"), "Part", "Your models")
    checked(app.button(key="delete-cxr-broken").click().run())
    assert [checkpoint.name for checkpoint in trained_checkpoints()] == ["mine"]


def test_every_lesson_shows_a_formula_and_the_threshold_moves_the_nodes():
    app = start("learn")
    for step in widget(app.segmented_control, "Step").options[:5]:
        assert switch(app, "Step", step).latex
    switch(app, "Step", "2 Edges to nodes")
    before = int(app.metric[0].value.replace(",", ""))
    assert int(checked(app.slider[0].set_value(30).run()).metric[0].value.replace(",", "")) > before


def test_the_quiz_keeps_the_score(data_root):
    app = switch(start("learn"), "Step", "Quiz")
    checked(widget(app.selectbox, "Dataset").set_value(data_root).run())
    assert 'class="card"' not in html(app)
    checked(widget(app.button, "Normal").click().run())
    assert widget(app.metric, "You").value == ("1 / 1" if app.success else "0 / 1")
    assert html(app).count('class="card"') == 4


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


def test_train_audits_a_dataset_and_shows_the_equal_command(data_root):
    app = start("train")
    checked(widget(app.selectbox, "Dataset").set_value(data_root).run())
    checked(widget(app.selectbox, "Model").set_value("graphcovidnet").run())
    checked(widget(app.number_input, "Epochs").set_value(3).run())
    assert app.dataframe[0].value.to_numpy().sum() == 48
    assert "--model graphcovidnet --modality cxr --epochs 3" in app.code[0].value


def test_only_listed_trainers_may_train(monkeypatch):
    monkeypatch.setenv("COVIDVIZ_TRAINERS", "teacher@example.org")
    app = start("train")
    assert "COVIDVIZ_TRAINERS" in app.info[0].value and not app.selectbox
