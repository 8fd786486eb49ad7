from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.files import SECRETS, ct_dicom, opened
from covidviz.diagnosis import volumes
from covidviz.diagnosis.answers import Answer
from covidviz.diagnosis.diagnose import diagnose, with_answers
from covidviz.diagnosis.opacity import CONSOLIDATION_FROM
from covidviz.diagnosis.pieces import Pieces
from covidviz.diagnosis.reading import Reading, combiner, read_volume
from covidviz.diagnosis.records import as_record
from covidviz.diagnosis.result import Diagnosis
from covidviz.diagnosis.study_answers import study_answer
from covidviz.diagnosis.study_slices import Watcher
from covidviz.diagnosis.study_summary import without_slices
from covidviz.models.checkpoints import find_checkpoint
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.scan import LazyScan, Series


@pytest.fixture(scope="module")
def study(phantom):
    return diagnose(phantom.ct_series(), models=())


def test_the_volumes_are_the_phantoms(study, phantom):
    total = study.volumes.total
    assert study.reading.finding == "present" and not study.notes
    assert total.lung == pytest.approx(phantom.lung_ml, rel=0.05)
    assert total.opacity == pytest.approx(phantom.ground_glass_ml, rel=0.25)
    dense = (phantom.hounsfield[phantom.ground_glass] > CONSOLIDATION_FROM).mean()
    assert total.consolidation / total.opacity == pytest.approx(dense, abs=0.1)
    assert study.volumes.zones["right-upper"].opacity < 0.02 * total.opacity
    drawn = phantom.ct_masks()[1].sum((1, 2))
    assert drawn[study.opening_slice] > 0.8 * drawn.max()


def test_the_record_adds_up(study):
    record = as_record(study)["volumes"]
    assert [*record["zones"]] == [*volumes.ZONES]
    for key in ("lung_ml", "opacity_ml"):
        for parts in (record["zones"], record["sides"]):
            assert sum(x[key] for x in parts.values()) == pytest.approx(record[key], abs=0.5)


def test_a_clear_study_is_absent_and_without_geometry_has_only_shares():
    found = diagnose(replace(draw_phantom().ct_series(12), geometry=None), models=())
    record = as_record(found)
    assert found.reading.finding == "absent" and "volumes" not in record
    assert max(record["zone_shares"].values()) < 0.005


def test_the_figures_follow_the_slices_that_are_left_out(study):
    ill = [number for number, one in enumerate(study.slices) if one.opacity_share]
    rest = without_slices(study, ill)
    assert rest.reading.finding == "absent" and rest.volumes.total.opacity == 0
    assert 0 < rest.volumes.total.lung < study.volumes.total.lung
    assert without_slices(study, range(len(study.slices))).status == "refused"


def test_a_series_scores_only_slices_with_lung_and_survives_a_bad_one(phantom):
    heights = [0, 0.3, 0.45, 0.5, 0.55, 0.6, 1]
    files = {f"s/{h}": ct_dicom(phantom.ct_slice(h).hounsfield, -h) for h in heights}
    files["s/0.45"] = files["s/0.45"][:5000]
    record = as_record(found := diagnose(*opened(files).entries, models=["graphcovidnet"]))
    assert [x for x, one in enumerate(record["slices"]) if one["score"] is not None] == [1, 3, 4, 5]
    assert found.slices[found.opening_slice].reading and "1 of 7" in found.notes[-1]
    assert not any(secret in str(record) for secret in SECRETS.values())


def test_lungs_that_are_cut_off_are_named(phantom):
    upper = Series("upper", phantom.ct_series(12).slices[:7])
    assert "cut off at the bottom," in diagnose(upper, models=()).notes[0]


@pytest.mark.parametrize(
    ("share", "focus", "finding"),
    [
        (0, "absent", "absent"),
        (0.0069, "absent", "absent"),
        (0.002, "inconclusive", "inconclusive"),
        (0.002, "present", "present"),
        (0.01, "absent", "inconclusive"),
        (0.0151, "absent", "present"),
    ],
)
def test_a_study_is_read_by_volume_and_a_sizeable_focus_is_never_absent(share, focus, finding):
    assert read_volume(combiner("ct"), share, focus).finding == finding


def test_a_classifier_answers_for_a_lobe_and_not_for_one_odd_slice():
    def answer(chances):
        slices = [
            Diagnosis(
                "",
                "ok",
                reading=Reading("absent", 0),
                answers={"m": Answer({"covid": x, "non-covid": 1 - x}, 0, "non-covid")},
                zones=np.ones((2, 2), np.uint8),
                pixel_volume=1,
            )
            for x in chances
        ]
        return study_answer("m", slices).label

    assert answer([0.1] * 100 + [0.99] * 58 + [0.1] * 142) == "covid"
    assert answer([0.1] * 10 + [0.99] + [0.1] * 10) == "non-covid"


def test_only_what_is_lung_in_three_dimensions_is_kept_and_sides_are_the_patients():
    lungs = np.zeros((12, 40, 40), bool)
    lungs[1:7, 5:30, 4:16] = lungs[1:7, 5:30, 24:36] = True
    lungs[3, 5:8, 16:22] = True  # the right lung reaches across the midline
    marked = lungs.copy()
    marked[9, 10:20, 24:30] = True  # gas in the stomach
    assert np.array_equal(volumes.true_lungs(marked, np.ones(12)), lungs)
    zones = volumes.label_zones(lungs, [np.full((40, 40), 200, np.uint8)] * 12, np.ones(12))
    named = [volumes.ZONES[x - 1] for x in (zones[1, 9, 9], zones[3, 6, 21], zones[6, 9, 30])]
    assert named == ["right-upper", "right-middle", "left-lower"]
    assert volumes.cut_off_at(lungs) == []
    assert volumes.cut_off_at(lungs[2:, :, 6:]) == ["the top", "the edge of the picture"]


def test_a_slice_stands_for_half_the_way_to_each_neighbour():
    assert volumes.thicknesses([0, 2, 4, 8, 10]).tolist() == [2, 2, 3, 3, 2]
    assert volumes.has_gap([0, 2, 4, 40]) and volumes.thicknesses([0, 2, 4, 40]).max() == 6


@pytest.mark.parametrize(
    ("depth", "side", "slices_read", "finding"),
    [
        (4, 3, "present", "absent"),
        (1, 12, "present", "inconclusive"),
        (4, 6, "inconclusive", "inconclusive"),
        (4, 6, "present", "present"),
    ],
)
def test_one_focus_in_large_lungs(depth, side, slices_read, finding):
    """5 litres of lung, and up to 14 mL of opacity."""
    slices = []
    for number in range(21):
        mask = np.zeros((50, 50), bool)
        mask[:side, :side] = number < depth
        reading = Reading(slices_read if number < depth else "absent", 0.5)
        parts = {"opacity": mask, "consolidation": mask, "zones": np.ones((50, 50), np.uint8)}
        slices.append(Diagnosis("", "ok", reading=reading, pixel_volume=0.1, **parts))
    study = Diagnosis("", "ok", slices=tuple(slices), volumes=volumes.Volumes(True, {}))
    assert without_slices(study, [20]).reading.finding == finding


@pytest.mark.parametrize("filled", [0, 0.2, 0.5, 1])
def test_the_pieces_are_those_that_scipy_finds_in_the_whole_volume(filled):
    masks, pixel_volumes = np.random.default_rng(0).random((9, 12, 12)) < filled, np.arange(1.0, 10)
    labels, count = ndimage.label(masks)
    weights = np.broadcast_to(pixel_volumes[:, None, None], masks.shape)
    sizes = np.bincount(labels[masks], weights[masks], count + 1)
    depths = [(labels == number).any((1, 2)).sum() for number in range(1, count + 1)]
    found = Pieces(masks, pixel_volumes)
    real = found.sizes > 0
    assert sorted(zip(found.sizes[real], found.depths[real], strict=True)) == sorted(
        zip(sizes[1:], depths, strict=True)
    )
    assert np.array_equal(found.only(found.sizes > 12), (sizes > 12)[labels])


def test_classifiers_see_a_few_slices_and_answer_as_they_would_from_all(phantom):
    heard, loaded = {}, set()
    watcher = Watcher(lambda number, scan: loaded.add(number), heard.__setitem__)
    found = diagnose(phantom.ct_series(48), models=["graphcovidnet-plus"], watcher=watcher)
    assert {*heard} == loaded == {*range(48)} and heard[24].reading == found.slices[24].reading
    asked = [number for number, one in enumerate(found.slices) if one.answers]
    assert len(asked) == 16 < sum(one.reading is not None for one in found.slices)
    checkpoint = find_checkpoint("graphcovidnet-plus", "ct")
    everyone = [with_answers(one, checkpoint) for one in found.slices]
    expected = study_answer(checkpoint.name, everyone).finding_probability
    assert found.answers[checkpoint.name].finding_probability == pytest.approx(expected, abs=0.02)
    assert without_slices(found, asked).answers[checkpoint.name].label == "covid"


def test_a_study_decodes_each_slice_once(phantom):
    loads, series = [], phantom.ct_series(20)
    counted = [LazyScan(x.name, lambda x=x: loads.append(x) or x.load()) for x in series.slices]
    assert diagnose(replace(series, slices=tuple(counted)), models=()).reading
    assert sorted(map(series.slices.index, loads)) == [*range(20)]
