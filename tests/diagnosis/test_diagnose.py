import csv
import io
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from benchmarks.files import RESAVED, entry, picture
from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.diagnose import diagnose
from covidviz.diagnosis.embeddings import embed, likeness
from covidviz.diagnosis.heat_maps import heat_map
from covidviz.diagnosis.inspection import inspect
from covidviz.diagnosis.reading import combiner, read
from covidviz.diagnosis.records import as_row
from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import Checkpoint, find_checkpoint, shipped_folder
from covidviz.models.families import build_network, shipped_classifiers
from covidviz.models.network import Classifier
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.windows import apply_window
from covidviz.tables import to_csv


@pytest.mark.parametrize("way", RESAVED)
@pytest.mark.parametrize("kind", ["film", "ct"])
def test_the_same_picture_gives_the_same_result(request, kind, way):
    scan = request.getfixturevalue(kind)
    clean, resaved = (
        diagnose(entry(picture(scan.pixels))),
        diagnose(entry(RESAVED[way](scan.pixels))),
    )
    assert resaved.modality == scan.modality and resaved.synthetic
    assert resaved.reading.finding == clean.reading.finding
    assert any("inverted" in note for note in resaved.notes) == (way == "negative")
    for name, answer in clean.answers.items():
        again = resaved.answers[name]
        assert again.finding_probability == pytest.approx(answer.finding_probability, abs=0.05)
        assert again.probabilities == pytest.approx(answer.probabilities, abs=0.05)


def test_ground_glass_is_outlined_and_read(ct):
    ill, clear = diagnose(ct), diagnose(draw_phantom().ct_slice())
    assert ill.opacity_share > 0.1 and clear.opacity_share == 0
    assert (ill.reading.finding, clear.reading.finding) == ("present", "absent")
    assert ill.consolidation.sum() < 0.05 * ill.opacity.sum()


def test_consolidation_is_told_by_density_with_or_without_hounsfield_values(ct):
    values = ct.hounsfield.copy()
    values[:, :256] = np.interp(values[:, :256], [-1000, -750, -550, 0], [-1000, -750, -150, 0])
    dense = cv2.resize(values, (224, 224), interpolation=cv2.INTER_AREA) > -300
    for hounsfield in (values, None):
        found = diagnose(replace(ct, pixels=apply_window(values), hounsfield=hounsfield), models=())
        assert found.consolidation.sum() > 0.15 * found.opacity.sum()
        assert found.consolidation.sum() == pytest.approx((found.opacity & dense).sum(), rel=0.1)


@pytest.mark.parametrize(("first", "others", "disagree"), [(2, 2, 0), (-2, -0.5, 0), (2, -2, 1)])
def test_a_reading_says_when_its_members_disagree(first, others, disagree):
    network = combiner("cxr")
    assert read(network, [first] + [others] * len(network.members[1:])).disagreement == disagree


def test_a_reading_refuses_a_member_that_was_trained_again(tmp_path):
    reading = Checkpoint(shutil.copytree(find_checkpoint("reading", "cxr").folder, tmp_path / "r"))
    assert {*reading.card.members} == {*combiner("cxr", reading).members}
    members = reading.card.members | {"siamese-vgg16": "0" * 8}
    reading.rewrite_card(reading.card.model_copy(update={"members": members}))
    with pytest.raises(CovidvizError, match="other weights of siamese-vgg16"):
        combiner("cxr", reading)


def test_a_users_healthy_class_is_the_clear_one(film, tmp_path):
    shipped = find_checkpoint("siamese-alexnet", "cxr")
    own = Checkpoint(shutil.copytree(shipped.folder, tmp_path / "cxr-own"))
    labels = ("a", "Healthy", "b")
    spec = own.card.spec.model_copy(update={"labels": labels, "clear_label": None})
    own.rewrite_card(own.card.model_copy(update={"spec": spec}))
    clear = inspect(draw_phantom().xray(600))
    answer = ask(own, clear)
    assert answer.finding_probability == 1 - answer.probabilities["Healthy"]
    peak = heat_map(own.network(Classifier), clear).max()
    assert peak == pytest.approx(answer.finding_probability, abs=0.01) and peak < 0.5


def test_only_a_dataset_is_cached_and_an_emptied_file_is_computed_again(film, home):
    checkpoint = find_checkpoint("graphcovidnet", "cxr")
    expected = ask(checkpoint, inspect(film)).probabilities
    assert not home.exists()
    for keep in (0, 40, 40):
        assert ask(checkpoint, inspect(film, cache=True)).probabilities == expected
        files = [x for x in home.rglob("*") if x.is_file()]
        assert len(files) == 3
        for file in files:
            file.write_bytes(file.read_bytes()[:keep])


@pytest.mark.parametrize("folder", sorted(shipped_folder().glob("*siamese*")), ids=lambda x: x.name)
def test_a_scan_and_its_copy_are_of_the_same_class(folder, film, ct):
    checkpoint = Checkpoint(folder)
    original = film if checkpoint.card.spec.modality == "cxr" else ct
    copy = entry(picture(original.pixels, "JPEG")).load()
    first, second = (embed(checkpoint, inspect(scan)) for scan in (original, copy))
    assert likeness(checkpoint, first, first).same_class_probability >= 0.9
    assert likeness(checkpoint, first, second).same_class_probability >= 0.9


@pytest.mark.parametrize("name", shipped_classifiers("cxr"))
def test_a_heat_map_changes_when_the_weights_are_randomised(name, film):
    trained, inspection = find_checkpoint(name, "cxr").network(Classifier), inspect(film)
    torch.manual_seed(1)
    maps = [
        heat_map(network, inspection) for network in (trained, build_network(trained.spec).eval())
    ]
    assert maps[0].max() > 0
    first, second = (heat / (heat.max() or 1) for heat in maps)
    assert np.abs(first - second).max() > 0.3


def test_a_name_is_no_formula_in_the_csv():
    rows = list(csv.DictReader(io.StringIO(to_csv([as_row(diagnose(entry(b"", "=1+1")))]))))
    assert rows[0]["file"] == "'=1+1"


@pytest.mark.parametrize("hazy", [slice(0, 300), slice(300, 600)])
def test_the_transformers_heat_lies_in_the_lung_that_has_the_opacity(film, hazy):
    pixels = draw_phantom().xray(600).pixels.copy()
    pixels[:, hazy] = film.pixels[:, hazy]
    inspection = inspect(replace(film, pixels=pixels))
    checkpoint = find_checkpoint("siamese-dinov2", "cxr")
    heat = heat_map(checkpoint.network(Classifier), inspection)
    assert np.hsplit(heat, 2)[hazy.start > 0].sum() > 0.6 * heat.sum()
    assert heat.max() == pytest.approx(ask(checkpoint, inspection).finding_probability, abs=0.03)
