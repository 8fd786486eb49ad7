import re
import shlex
import shutil

import pytest

from benchmarks.files import zipped
from covidviz.cli import main
from covidviz.datasets.discovery import datasets_under
from covidviz.datasets.store import store_zip
from covidviz.jobs.runs import all_runs
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import shipped_classifiers
from covidviz.scans.files import File
from covidviz.ui import runs
from covidviz.ui.compare import browser
from covidviz.ui.compare.tables import TITLES
from tests.ui.apps import checked, html, start, switch, widget


def comparing(films, monkeypatch, *models):
    monkeypatch.setenv("COVIDVIZ_DATA", str(films))
    app = start()
    app.session_state["compare-part"] = "On a dataset"
    checked(app.switch_page("pages/compare.py").run())
    checked(widget(app.selectbox, "Dataset").set_value("films").run())
    checked(widget(app.multiselect, "Models").set_value([*models]).run())
    return press(app, "Evaluate on 8 scans")


def press(app, label):
    return checked(widget(app.button, label).click().run())


def tab(app, title):
    app.session_state["compare-tab"] = title
    return checked(app.run())


def text(app):
    return " ".join(element.value for element in app.markdown)


def test_the_page_shows_the_figures_of_the_command(films, monkeypatch, evaluate, own_model):
    own_model("four", ("covid", "normal", "pneumonia_bac", "pneumonia_vir"), [films / "4.png"])
    app = comparing(films, monkeypatch, "reading", "graphcovidnet", "four")
    plain = evaluate(films, "--model=graphcovidnet")["graphcovidnet"]
    for question, count in (("opacity", 3), ("classes", 2)):
        switch(app, "Question", question)
        records = [*evaluate(*shlex.split(app.code[0].value)[2:]).values()]
        for split in ("test", "external"):
            rows = switch(app, "Results on", split).table[0].value.to_dict("records")
            assert len(rows) == count
            for row, record in zip([*rows, rows[-2]], [*records, plain], strict=True):
                measured = record["figures"][split]["all"]
                assert row["Scans"] == str(measured["scans"])
                shown = {name: row[title] for name, title in TITLES.items() if row.get(title)}
                assert len(shown) >= 5
                for name, cell in shown.items():
                    figure = measured["figures"][name].values()
                    assert re.findall(r"[\d.]+", cell) == [f"{x:.2f}" for x in figure]
    assert switch(app, "Results on", "test").table[0].value["Seen in training"][1] == "1, left out"
    assert "On the 5 scans that are new to both" in text(tab(app, "Is one better?"))
    assert len(tab(app, "By class").table[1].value) == 6
    assert {*tab(app, "By source").table[1].value["Source"]} == {"north", "south"}


def test_every_scan_of_a_cell_can_be_reached_and_opened(films, monkeypatch):
    monkeypatch.setattr(browser, "_PAGE_SIZE", 1)
    app = comparing(films, monkeypatch, "graphcovidnet")
    cells = {x.key: int(x.label) for x in app.button if x.key and x.key.startswith("cell-")}
    fullest = max(cells, key=cells.get)
    assert sum(cells.values()) == 6
    assert f"**{cells[fullest]} scans** labelled" in text(
        checked(app.button(fullest).click().run())
    )
    opened, key = set(), app.get("pagination")[0].proto.id.split("-", 2)[2]
    for page in range(1, cells[fullest] + 1):
        app.session_state[key] = page
        opened.add(press(checked(app.run()), "Open").code[-1].value)
    assert len(opened) == cells[fullest] > 1 and all(x.startswith(str(films)) for x in opened)
    assert "True label" in text(app)
    assert "Opacity score" in app.table[-1].value and "Scans" in app.table[0].value
    checked(widget(app.multiselect, "Sources").set_value(["north"]).run())
    assert sum(int(app.button(key).label) for key in cells) == 3


def test_an_outside_model_joins_and_gets_a_threshold(films, monkeypatch):
    app = comparing(films, monkeypatch, "graphcovidnet")
    zone = widget(app.file_uploader, "Predictions")
    checked(zone.set_value(("wrong.csv", b"name,age\nx,3", "text/csv")).run())
    assert "no file of predictions" in app.error[0].value
    rows = "\n".join(["path,opacity", *(f"{n}.png,{0.2 + n % 2 * 0.6}" for n in range(12))])
    zone = widget(app.file_uploader, "Predictions")
    checked(zone.set_value(("*mine*.csv", rows.encode(), "text/csv")).run())
    summary = press(app, "Evaluate on 8").table[0].value
    assert summary["Model"][1] == "\\*mine\\*" and summary["AUC"][1].startswith("**1.00**")
    widget(tab(app, "Curves and threshold").button, "Choose it on 4 val scans").click()
    chosen = tab(app, "Curves and threshold").table[1].value
    assert chosen["Threshold"][1] == "0.8" and chosen["Specificity"][1].startswith("**1.00**")
    # Three clear scans without a false alarm promise little at a prevalence of 10%.
    assert chosen["Positive predictive value"][1] == "**1.00** :gray[(0.04–1.00)]"


def test_the_leaderboard_leads_with_other_hospitals_and_shows_no_leaky_figure():
    films = start("compare").table[0].value
    assert "Other hospitals" in films.columns[1] and "External scans" in films
    scores = [float(cell[2:6]) for cell in films.iloc[:, 1] if cell]
    assert scores == sorted(scores, reverse=True) and "–" in films.iloc[0, 1]
    cards = [find_checkpoint(name, "ct").card for name in ("reading", *shipped_classifiers("ct"))]
    assert not any("soares" in groups for card in cards for groups in card.figures.values())


def test_an_experiment_is_queued_once_and_its_command_runs(phantoms, monkeypatch, tmp_path):
    files = {f"{int(x.stem[:2]) % 2}/{x.name}": x.read_bytes() for x in phantoms.glob("*-0.png")}
    upload = store_zip(File.in_memory("my films.zip", zipped(files)))
    monkeypatch.setattr(runs, "launch", lambda run: None)
    app = start()
    app.session_state["compare-part"] = "The papers' experiments"
    checked(app.switch_page("pages/compare.py").run())
    checked(widget(app.selectbox, "Dataset").set_value(f"Uploaded: {upload.name}").run())
    for name in ("cnn-baselines", "siamese-results"):
        assert len(checked(app.selectbox("experiment").set_value(name).run()).dataframe[0].value)
    assert "COVID-19" in press(app, "Add to the queue").error[0].value and not all_runs()
    checked(app.selectbox("experiment").set_value("cross-validation").run())
    widget(app.number_input, "Epochs").set_value(1)
    widget(app.selectbox, "Image size").set_value(64)
    press(press(app, "Add to the queue"), "Add to the queue")
    (run,) = all_runs()
    assert upload.name in html(app) and "epochs 1" in html(app)
    run.set_status("stopped")
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(checked(app.run()).code[-1].value)[1:]) == 0


@pytest.mark.parametrize(
    ("layout", "offered"),
    [
        ("set/COVID-19/p1 set/COVID-19/p2 set/Normal/p3 notes/drafts", "set"),
        ("set/train/a set/train/b set/test/a loose one/hazy one/sharp", "one set"),
        (
            "set/north/covid set/north/normal set/south/covid set/south/normal",
            "set set/north set/south",
        ),
        ("covid-set/covid covid-set/normal normal-films/images", "covid-set"),
    ],
)
def test_only_datasets_are_offered(phantoms, tmp_path, layout, offered):
    root = tmp_path / "root"
    for folder in (root / name for name in layout.split()):
        folder.mkdir(parents=True)
        if "notes" not in folder.parts:
            shutil.copy(phantoms / "00-0.png", folder)
    assert [x.relative_to(root).as_posix() for x in datasets_under(root)] == offered.split()
