import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image

import covidviz
from benchmarks.files import ct_dicom, picture
from covidviz import settings
from covidviz.errors import CovidvizError
from covidviz.scans.loader import load_scan, open_paths

FAST = "graphcovidnet"


@pytest.fixture
def folder(tmp_path, monkeypatch, film, phantom):
    """The working folder that the manual speaks of."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "film.png").write_bytes(picture(film.pixels))
    (tmp_path / "study").mkdir()
    for height in (0.4, 0.45, 0.5, 0.55):
        content = ct_dicom(phantom.ct_slice(height).hounsfield, -100 * height)
        (tmp_path / "study" / f"{height}.dcm").write_bytes(content)
    return tmp_path


def test_the_manuals_examples_run(folder, phantoms):
    for path in phantoms.glob("*-0.png"):
        (place := folder / "scans" / ("normal", "covid")[int(path.stem[:2]) % 2]).mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(path, place)
    manual = (settings.app_folder() / "docs" / "api.md").read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert names["record"]["status"] == "ok" and names["model"].name == "mine"
    assert names["study"].opacity_mask.shape == names["study"].pixels.shape
    assert len(names["study"].pixels) == len(names["study"].embedding()) == 4
    table = names["table"].set_index("model")
    assert table["scans"]["mine"] < table["scans"]["reading"] == 12
    assert (table["auc_low"] <= table["auc"]).all()


def test_a_path_an_image_and_an_array_read_alike(folder, film):
    grey = film.pixels
    forms = ["film.png", Image.open("film.png"), grey / 255, np.stack([grey] * 3)]
    first, *others = covidviz.predict(forms, models=FAST)
    assert [x.reading.score for x in others] == pytest.approx([first.reading.score] * 3)
    assert (load_scan("film.png").pixels == grey).all() and len(open_paths("film.png").entries) == 1


def test_masks_and_heat_maps_lie_over_the_pixels_that_were_given(film):
    plain, framed = covidviz.predict([film.pixels, np.pad(film.pixels, (60, 0))], models=FAST)
    assert framed.heat_map().shape == framed.lung_mask.shape == framed.pixels.shape
    assert (framed.lung_mask[60:, 60:] == plain.lung_mask).mean() > 0.99
    assert plain.lung_mask.mean() > 0.1 and plain.opacity_mask is None
    assert Image.open(io.BytesIO(plain._repr_png_())).width == 512
    with pytest.raises(CovidvizError, match="no embeddings"):
        plain.embedding()


def test_hounsfield_values_need_their_modality(ct):
    assert "modality='ct'" in covidviz.predict(ct.hounsfield).reason
    assert (covidviz.predict(ct.hounsfield, modality="ct", models=FAST).pixels == ct.pixels).all()


@pytest.mark.parametrize(("scan", "cause"), [("missing.png", "no such file"), (3, "no picture")])
def test_a_bad_scan_says_why_it_has_no_reading(scan, cause):
    found = covidviz.predict(scan)
    assert found.reading is None and cause in repr(found) and found._repr_png_() is None
    with pytest.raises(CovidvizError, match=cause):
        found.heat_map()
