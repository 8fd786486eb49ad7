import json
import re
import shutil

import numpy as np
import pytest

from benchmarks.files import dicom, picture
from covidviz.lessons import quiz
from covidviz.models.families import shipped_classifiers
from covidviz.ui.case import Case
from covidviz.ui.learn.steps import STEPS
from tests.ui.apps import checked, drop, html, start, switch, widget


def at(step, app=None):
    return switch(app or start("learn"), "Step", step)


def press(app, label):
    return checked(widget(app.button, label).click().run())


def nodes(app):
    return int(widget(app.metric, "Nodes").value.replace(",", ""))


def test_next_leads_through_every_step_and_each_has_an_address(phantoms, monkeypatch):
    monkeypatch.setattr("covidviz.ui.dataset_choice.phantom_set", lambda modality: phantoms)
    monkeypatch.setenv("COVIDVIZ_DATA", str(phantoms))
    app = start("learn")
    assert widget(app.button, "Back").disabled
    for name in list(STEPS)[1:]:
        press(app, "Next")
        assert app.title[0].value == STEPS[name].title and not app.error and not app.warning
        assert app.query_params["step"] in (name, [name])
        assert app.latex or name not in ("nodes", "graph", "messages", "siamese")
    assert widget(app.button, "Next").disabled
    app.query_params["step"] = "plus"
    for stage in widget(checked(app.run()).segmented_control, "Stage").options:
        assert not switch(app, "Stage", stage).error
    assert html(app).count('class="said"') == 2
    app.query_params["step"] = "no such step"
    assert checked(app.run()).title[0].value == STEPS["edges"].title


def test_the_kernel_and_the_threshold_carry_through_to_the_graph():
    app = at("nodes")
    counts = [nodes(app), nodes(at("nodes", switch(at("edges", app), "Kernel", "Sobel")))]
    counts.append(nodes(checked(app.slider[0].set_value(30).run())))
    assert counts[0] < counts[1] < counts[2]
    words = " ".join(x.value for x in (*at("messages", app).markdown, *app.caption))
    assert "Sobel, cut at 30" in words and f"all {counts[2]:,} nodes" in words
    assert nodes(at("nodes", press(app, "Back to the paper's"))) == counts[0]


@pytest.mark.parametrize("kind", ["blank", "knee"])
def test_what_diagnose_refuses_gets_no_answer(kind, film):
    files = {"blank": picture(np.zeros((200, 200), np.uint8))}
    app = drop(start("learn"), {kind: files.get(kind) or dicom(film.pixels, Modality="MR")})
    for step in ("messages", "plus", "siamese", "break-it"):
        assert at(step, app).warning or "No edge" in app.info[0].value
        assert not re.search('class="(said|bars|shift)', html(app))


def test_a_white_square_stays_white_and_its_equal_nodes_divide_by_nothing():
    square = np.pad(np.full((100, 100), 255, np.uint8), 62)
    app = at("graph", drop(start("learn"), {"square.png": picture(square)}))
    assert np.array_equal(app.session_state["remembered-learn-subject"][1].square, square)
    assert not app.latex and any("feature is **0**" in x.value for x in app.markdown)


def test_a_pixel_far_from_any_node_snaps_to_the_nearest():
    app = start("learn")
    app.session_state["remembered-learn-subject"][1].pick((60, 90))
    close_up = json.loads(at("graph", app).get("plotly_chart")[0].proto.spec)
    assert app.latex and close_up["data"][1]["text"]


def test_the_newest_scan_is_the_one_shown_and_a_bad_file_loses_nothing(film, ct):
    app = drop(start("learn"), {"old.png": picture(film.pixels)})
    drop(app, {"letter.pdf": b"%PDF-1.4"})
    assert "PDF" in app.error[0].value and app.selectbox[0].value == "Yours: old.png"
    app.session_state["case"] = Case([], shown=ct)
    assert checked(app.run()).selectbox[0].value == f"From Diagnose: {ct.name}"
    assert drop(app, {"new.png": picture(film.pixels)}).selectbox[0].value == "Yours: new.png"


def test_offline_the_phantom_is_paired_with_another():
    app = at("siamese")
    for first in ("X-ray, clear", "X-ray, ground glass", "CT, clear", "CT, ground glass"):
        checked(widget(app.selectbox, "Picture").set_value(f"Phantom {first}").run())
        second = widget(app.selectbox, "Second scan").value
        assert second != f"Phantom {first}" and first.split(",")[0] in second
    assert "COVID" not in html(app) + str(widget(app.selectbox, "Suppose").options)


def test_breaking_a_scan_moves_the_answers_and_starting_over_restores_them():
    app = at("break-it")
    before = html(app)
    assert before.count('class="shift') == len(shipped_classifiers("cxr")) + 1
    assert html(checked(widget(app.slider, "Noise").set_value(10).run())) != before
    assert widget(at("break-it", at("nodes", app)).slider, "Noise").value == 10
    assert html(press(app, "Start over")) == before


def test_the_crowd_is_a_thousand_patients():
    app = at("prevalence")
    test = widget(app.selectbox, "The test")
    checked(test.set_value(test.options[-1]).run())
    grid = next(x.proto.body for x in app.get("html") if 'class="crowd"' in x.proto.body)
    assert grid.count("<i ") == 1000 and grid.count("false_alarms") == 49
    assert widget(app.metric, "Called present").value == "27.9%"


def test_a_quiz_on_classes_0_and_1_keeps_its_score_ends_and_starts_again(
    phantoms, tmp_path, monkeypatch
):
    for path in phantoms.glob("*-0.png"):
        (folder := tmp_path / "films" / str(int(path.name[:2]) % 2)).mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(path, folder)
    monkeypatch.setenv("COVIDVIZ_DATA", str(tmp_path / "films"))
    monkeypatch.setattr(quiz, "_MOST_QUESTIONS", 2)
    app = start("learn")
    app.session_state["quiz-dataset"] = "films"
    assert "Choose those classes" in at("quiz", app).info[0].value
    checked(app.multiselect[0].set_value(["0"]).run())

    def scores():
        return dict(
            zip(*(re.findall(f"<{x}>(.*?)</{x}>", html(app)) for x in ("th", "td")), strict=True)
        )

    def reading_is_right():  # the scans are drawn at random, and some read inconclusive
        finding = "present" if app.success else "absent"
        return any(f"The reading: **{finding}**" in text.value for text in app.markdown)

    assert not scores() and not app.success and not app.warning
    press(app, "Opacity")
    first, right = scores(), reading_is_right()
    assert first["You"] == ("1 / 1" if app.success else "0 / 1")
    at("quiz", at("nodes", app))
    assert scores() == first
    press(press(app, "Next scan"), "Opacity")
    right += reading_is_right()
    assert right and scores()["The reading"] == f"{right} / 2" and scores()["You"] == "1 / 2"
    assert "last scan" in app.subheader[0].value
    press(app, "Play again")
    assert not scores()


def test_the_quiz_hides_the_credit_until_it_is_answered(data, monkeypatch):
    monkeypatch.setenv("COVIDVIZ_EXAMPLES", str(data / "examples"))
    app = at("quiz")
    assert "licence" not in html(app)
    assert "licence" in html(press(app, "No opacity"))
