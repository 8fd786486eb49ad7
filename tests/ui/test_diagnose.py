import json
import shutil

import numpy as np
import pytest

from benchmarks.files import SECRETS, ct_dicom, dicom, picture, zipped
from covidviz import DISCLAIMER
from covidviz.diagnosis import result
from covidviz.models.checkpoints import find_checkpoint, free_folder, trained_checkpoints
from covidviz.models.families import shipped_classifiers
from covidviz.scans.phantom import draw_phantom
from covidviz.ui.diagnose.worklist import distinct
from covidviz.ui.feedback import plain
from covidviz.ui.gallery import on_square
from tests.ui.apps import checked, drop, html, start, switch, widget

SHIPPED = len(shipped_classifiers("cxr"))


def sent(app, kind):
    """What the page hands to its JavaScript: the data that has the key `kind`."""
    data = (json.loads(x.proto.json or "{}") for x in app.get("bidi_component"))
    return next(one for one in data if kind in one)


def drop_prior(app, name, content):
    zone = widget(app.file_uploader, "An earlier")
    return checked(zone.set_value([(name, content, "application/octet-stream")]).run())


def test_offline_the_gallery_says_so_and_offers_the_phantom():
    app = start()
    assert DISCLAIMER in html(app) and "offline" in app.info[0].value
    page = html(checked(widget(app.button, "Phantom X-ray, ground glass").click().run()))
    assert "Lung opacity" in page and "synthetic" in page and "label leak" in page
    assert page.count('class="card"') == page.count("Weak guess at the kind") == SHIPPED
    assert "half of all scans" in page and "tumour or fluid" in page
    assert not any(word in page.casefold() for word in ("healthy", "calibrated", "leans"))


def test_a_thumbnail_keeps_its_proportions():
    square = on_square(np.full((300, 600), 200, np.uint8))
    assert square.shape == (256, 256) and (square > 0).sum() == 128 * 256


def test_a_bad_file_clears_the_previous_result(film):
    app = drop(start(), {"film.png": picture(film.pixels)})
    assert 'class="reading' in html(app)
    drop(app, {"letter.pdf": b"%PDF-1.4"})
    assert "This is a PDF" in app.error[0].value and 'class="reading' not in html(app)


def test_a_refused_scan_still_shows_its_edges_and_graph(film):
    app = drop(start(), {"knee": dicom(film.pixels, Modality="MR")})
    assert "MR image" in app.warning[0].value and 'class="card"' not in html(app)
    assert [panel["name"] for panel in sent(app, "panels")["panels"]] == ["edges", "nodes"]
    assert all(sent(app, "stacks")["stacks"][0]["frames"])


def test_a_study_opens_on_its_worst_slice_and_no_widget_reruns_a_model(phantom, monkeypatch, home):
    study = {f"{h}": ct_dicom(phantom.ct_slice(h).hounsfield, -h) for h in (0.2, 0.25, 0.3, 0.55)}
    app = drop(start(), {"study.zip": zipped(study)})
    assert sent(app, "stacks")["stacks"][0]["opening"] == 3
    monkeypatch.setattr(result, "ask", pytest.fail)
    checked(widget(app.text_input, "Title").set_value("Round").run())
    assert "whole study" in html(app) and "Opacity by zone" in html(app)
    assert "COVID" not in html(app) and "lesion" not in html(app).casefold()
    shown = html(app) + json.dumps(sent(app, "stacks"))
    assert not any(secret in shown for secret in SECRETS.values())
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_numbered_pictures_are_read_as_one_study_on_request(phantom):
    heights = enumerate((0.4, 0.45, 0.5, 0.55))
    app = drop(start(), {f"ct/{n}.png": picture(phantom.ct_slice(h).pixels) for n, h in heights})
    assert len(sent(app, "rows")["rows"]) == 4
    checked(widget(app.toggle, "Read these numbered").set_value(True).run())
    assert "whole study" in html(app) and "size unknown" in html(app) and " mL" not in html(app)


def test_many_scans_give_a_table_that_opens_on_the_first_one_read(film):
    files = {"a/._film.png": b"\0\5\26\7", "a/empty.png": b"", "a/<i>.png": picture(film.pixels)}
    app = drop(start(), files)
    table = sent(app, "rows")
    rows = {row["cells"][0]["text"]: row for row in table["rows"]}
    assert {*rows} == {"a/empty.png", "a/<i>.png"} and "empty" in rows["a/empty.png"]["note"]
    read = rows["a/<i>.png"]
    assert table["open"] == read["number"] and read["thumbnail"]
    assert read["cells"][1]["text"] == "X-ray" and "1 read, 0 refused, 1 failed" in html(app)
    assert "a/&lt;i&gt;.png" in html(app) and "<i>.png" not in html(app)
    assert plain("![a](b) :red[c] *d*") == "\\!\\[a\\](b) :\u2060red\\[c\\] \\*d\\*"


def test_no_two_rows_have_one_name():
    assert distinct(["a", "a", "a (2)", "b", "a"]) == ["a", "a (3)", "a (2)", "b", "a (4)"]


def test_a_prior_is_never_mistaken_for_a_scan_of_the_same_name(film):
    app = drop(start(), {"chest.png": picture(film.pixels)})
    drop_prior(app, "chest.png", picture(film.pixels))
    assert widget(app.metric, "Siamese distance").value == "0.0"
    drop_prior(app, "chest.png", picture(draw_phantom(seed=3).xray(600).pixels))
    assert float(widget(app.metric, "Siamese distance").value) > 0
    current, prior = sent(app, "stacks")["stacks"]
    assert current["frames"] != prior["frames"] and "Change since the prior" in html(app)
    checked(widget(app.button, "Remove the prior").click().run())
    assert len(sent(app, "stacks")["stacks"]) == 1


def test_a_prior_of_another_kind_is_turned_down_and_the_reading_stays(film, ct):
    app = drop(start(), {"film.png": picture(film.pixels)})
    drop_prior(app, "slice", ct_dicom(ct.hounsfield))
    assert "the prior is a single CT slice" in app.error[0].value
    assert 'class="reading' in html(app) and len(sent(app, "stacks")["stacks"]) == 1


def test_own_models_answer_without_changing_the_reading_and_a_damaged_one_is_named(film):
    def banner(app):
        return next(x.proto.body for x in app.get("html") if 'class="reading' in x.proto.body)

    files = {"film.png": picture(film.pixels), "empty.png": b""}
    before = banner(drop(start(), files))
    for name in ("mine", "broken"):
        folder = shutil.copytree(
            find_checkpoint("graphcovidnet", "cxr").folder, free_folder(name, "cxr")
        )
    (folder / "weights.safetensors").write_bytes(b"junk")
    app = drop(start(), files)
    assert banner(app) == before and html(app).count('class="card"') == SHIPPED + 1
    assert "cxr-broken" in app.error[0].value and "mine" in sent(app, "rows")["headings"]

    app = switch(start("train"), "Part", "Your models")
    checked(app.button(key="delete-cxr-broken").click().run())
    assert [checkpoint.name for checkpoint in trained_checkpoints()] == ["mine"]
