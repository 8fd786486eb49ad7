import csv
import io
import itertools
from pathlib import Path

import numpy as np
import pytest
import skimage.data
import torch

from benchmarks.files import RESAVED, SECRETS, ct_dicom, dicom, entry, opened, picture
from covidviz.diagnosis.answers import Answer
from covidviz.diagnosis.diagnose import diagnose
from covidviz.diagnosis.heat_maps import heat_map
from covidviz.diagnosis.inspection import inspect
from covidviz.diagnosis.reading import Reading, evidence, read, read_series
from covidviz.diagnosis.records import as_record, as_row
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import CLASSIFIERS, build_network
from covidviz.models.network import Classifier
from covidviz.scans.loader import open_paths
from covidviz.scans.phantom import draw_phantom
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
        assert resaved.answers[name].probabilities == pytest.approx(answer.probabilities, abs=0.05)


def test_what_is_no_chest_scan_is_refused_but_still_has_a_square(film):
    noise = np.random.default_rng(0).integers(256, size=(300, 300), dtype=np.uint8)
    reasons = {
        "blank": picture(np.full((300, 300), 120, np.uint8)),
        "too small": picture(film.pixels[::20, ::20].copy()),
        "not look like a chest": picture(noise),
        "MR image": dicom(film.pixels, Modality="MR"),
    }
    for reason, content in reasons.items():
        found = diagnose(entry(content))
        assert found.status == "refused" and reason in found.reason and not found.answers
        assert found.inspection.square.shape == (224, 224)


def test_every_photo_of_scikit_image_is_refused():
    photos = [
        x for x in Path(skimage.data.__file__).parent.iterdir() if x.suffix in (".png", ".jpg")
    ]
    assert len(photos) > 15
    assert {diagnose(photo).status for photo in open_paths(photos).entries} == {"refused"}


def test_an_x_ray_is_not_forced_through_the_ct_models(film):
    assert "looks like a chest X-ray" in diagnose(entry(picture(film.pixels)), modality="ct").reason


def test_a_series_scores_only_slices_with_lung_and_survives_a_bad_one(phantom):
    heights = [0, 0.3, 0.45, 0.5, 0.55, 0.6, 1]
    files = {f"s/{h}": ct_dicom(phantom.ct_slice(h).hounsfield, -h) for h in heights}
    files["s/0.45"] = files["s/0.45"][:5000]
    (series,) = opened(files).entries
    record = as_record(found := diagnose(series))
    assert [one["score"] is not None for one in record["slices"]] == [
        False,
        True,
        False,
        True,
        True,
        True,
        False,
    ]
    assert found.slices[found.most_suspicious_slice].reading and "1 of 7" in found.notes[-1]
    assert not any(secret in str(record) for secret in SECRETS.values())


def test_ground_glass_is_outlined_and_raises_the_score(ct):
    ill, clear = diagnose(ct), diagnose(draw_phantom().ct_slice())
    assert ill.lesion_share > 0.1 and clear.lesion_share < 0.02
    assert ill.reading.score > clear.reading.score


@pytest.mark.parametrize(
    ("covid", "lesions", "disagree"),
    [(0.9, 0.2, False), (0.1, 0, False), (0.9, 0, True), (0.1, 0.2, True)],
)
def test_a_ct_reading_says_when_the_classifier_and_the_lesions_disagree(covid, lesions, disagree):
    answers = {"siamese-vgg16": Answer({"covid": covid, "non-covid": 1 - covid}, 0)}
    says = evidence(["siamese-vgg16", "lesion-finder"], answers, lesions)
    assert read("ct", says).disagreement == disagree


def test_one_odd_slice_can_not_flip_a_series():
    kinds = [Reading("absent", 0.1), Reading("inconclusive", 0.5), Reading("present", 0.9)]
    for count in (3, 4, 5, 16):
        assert read_series([kinds[2]] + [kinds[0]] * count).finding == "absent"
        assert read_series([kinds[0]] + [kinds[2]] * count).finding == "present"
        for others in itertools.combinations_with_replacement(kinds, count):
            findings = {read_series([odd, *others]).finding for odd in kinds}
            assert not {"absent", "present"} <= findings


@pytest.mark.parametrize("name", CLASSIFIERS)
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
