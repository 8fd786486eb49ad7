import pytest

from benchmarks.files import zipped
from covidviz import trash
from covidviz.datasets.store import stored_datasets, stored_folder
from covidviz.jobs.requests import experiment_job
from covidviz.jobs.runs import Run, all_runs
from covidviz.models import library
from covidviz.models.families import CLASSIFIERS, FAMILIES
from covidviz.papers.options import Experiment
from covidviz.ui import runs
from covidviz.ui.access import for_visitor
from tests.jobs.small_runs import interrupted, names, own_model, request, resumed
from tests.ui.apps import checked, drop, html, start, switch, widget


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr(runs, "launch", Run.queue_again)


@pytest.fixture
def form(phantoms, monkeypatch):
    monkeypatch.setenv("COVIDVIZ_DATA", str(phantoms))
    return checked(widget(start("train").selectbox, "Dataset").set_value(phantoms.name).run())


def choose(app, elements, label, value):
    return checked(widget(getattr(app, elements), label).set_value(value).run())


def click(app, label):
    return checked(widget(app.button, label).click().run())


def test_the_form_shows_the_equal_command_and_outlasts_a_visit_to_runs(form):
    choose(form, "selectbox", "Model", "graphcovidnet")
    choose(form, "number_input", "Epochs", 3)
    choose(form, "text_input", "Name", "mine")
    command = form.code[0].value
    assert form.dataframe[0].value.to_numpy().sum() == 48
    assert "--model graphcovidnet --modality cxr --epochs 3 --name mine" in command
    assert switch(switch(form, "Part", "Runs"), "Part", "New run").code[0].value == command

    click(form, "Start training")
    assert "recipe quick, model graphcovidnet, modality cxr, epochs 3" in html(form)
    assert "badge[Queued]" in form.markdown[0].value and widget(form.button, "Stop")
    choose(switch(form, "Part", "New run"), "text_input", "Name", "mine")
    assert "unfinished run 'mine'" in click(form, "Start training").error[0].value
    assert len(all_runs()) == 1


def test_every_classifier_is_offered_with_its_own_presets_and_starts(form):
    for model in CLASSIFIERS:
        family = FAMILIES[model]
        choose(form, "selectbox", "Model", model)
        presets = widget(form.segmented_control, "Preset").options
        starts = widget(form.selectbox, "Starting weights").options
        assert {x.lower() for x in presets} == {*family.network.presets}
        assert ("Shipped" in starts) == ("cxr" in family.ships_for)
        assert ("Pretrained" in starts) == bool(family.network.pretrained)
        assert f"--model {model}" in form.code[0].value


def test_the_list_names_each_runs_state_and_an_untested_model_says_so(phantoms):
    untested = Run.create(request(phantoms, "untested", 1).job())
    resumed(untested)
    (untested.folder / "results.json").unlink()
    failed = interrupted(phantoms, "cut")
    app = switch(start("train"), "Part", "Runs")
    assert "badge[Failed]" in app.markdown[0].value and "badge[Finished]" in app.markdown[1].value
    click(app, "untested")
    assert "saved as 'untested'" in app.success[0].value and "no test scans" in app.info[0].value
    assert widget(app.metric, "Validation accuracy")
    click(click(app, "cut"), "Resume")
    assert failed.status.state == "queued"


def test_an_experiment_is_listed_with_its_dataset_and_settings(tmp_path):
    job = experiment_job(Experiment(name="label-leak", scans=40, size=64), [tmp_path / "my films"])
    assert runs.describe_job(job) == "On my films: scans 40, size 64"


def test_the_device_check_is_queued_once_and_shows_its_table():
    app = click(click(start("train"), "Check devices"), "Check devices")
    (run,) = all_runs()
    run.write("results", [{"model": "graphcovidnet", "device": "Apple MPS", "fault": "it differs"}])
    run.set_status("finished")
    checked(app.run())
    assert "Apple MPS" in app.error[0].value
    assert app.dataframe[0].value["result"].tolist() == ["it differs"]


def test_a_model_is_named_deleted_and_restored():
    own_model("a"), own_model("b")
    app = switch(start("train"), "Part", "Your models")
    assert "Delete **a**?" in [text.value for text in app.markdown]
    checked(app.button(key="delete-cxr-a").click().run())
    assert names() == ["b"]
    click(app, "Restore")
    assert names() == ["a", "b"]


def test_a_model_takes_no_name_that_a_run_is_to_save_under(phantoms):
    own_model("a"), Run.create(request(phantoms, "coming").job()).set_status("running")
    app = switch(start("train"), "Part", "Your models")
    app.text_input(key="name-cxr-a").set_value("coming")
    assert "unfinished run" in click(app, "Save").error[0].value and names() == ["a"]


def test_a_wrong_file_leaves_a_drop_zone_that_takes_the_right_one():
    content = library.export_zip(own_model("a"))
    app = drop(switch(start("train"), "Part", "Your models"), {"letter.pdf": b"%PDF-1.4"})
    assert "not a zip" in app.error[0].value
    assert "Imported as" in drop(app, {"a.zip": content}).success[0].value and len(names()) == 2


def test_an_upload_comes_after_a_wrong_file_and_stays_while_a_run_needs_it(phantoms):
    files = {f"{x.name[:2]}/{x.name}": x.read_bytes() for x in phantoms.glob("0[01]-0.png")}
    app = drop(start("train"), {"letter.pdf": b"%PDF-1.4"})
    assert "letter.pdf is not a zip" in app.error[0].value
    drop(app, {"films.zip": zipped(files)})
    (folder,) = stored_datasets()
    (run := Run.create(request(folder).job())).set_status("running")
    assert "needs this dataset" in click(app, "Yes, delete it").error[0].value
    run.set_status("finished")
    click(app, "Yes, delete it")
    assert not stored_datasets() and widget(app.selectbox, "Dataset").value is None
    click(app, "Yes, erase it")
    assert not trash.discarded(stored_folder()) and not [*stored_folder().rglob("*.png")]


def test_only_listed_trainers_may_train_or_see_the_servers_folders(monkeypatch, home):
    message = f"A file in {home / 'runs'} could not be written."
    monkeypatch.setenv("COVIDVIZ_TRAINERS", "*")
    assert for_visitor(message) == message
    monkeypatch.setenv("COVIDVIZ_TRAINERS", "teacher@example.org")
    assert str(home.parent) not in for_visitor(message) and "runs" in for_visitor(message)
    app = start("train")
    assert "COVIDVIZ_TRAINERS" in app.info[0].value and not app.selectbox
