import numpy as np

from covidviz.diagnosis.answers import Answer
from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.prior import counterparts, places_along_lungs
from covidviz.diagnosis.reading import Reading
from covidviz.diagnosis.result import Diagnosis
from covidviz.diagnosis.volumes import ZONES, Amount, Volumes
from covidviz.exports.tables import signed, zone_changes
from covidviz.exports.wording import pair_record, slice_numbers, statement, track_record
from covidviz.models.cards import Figure, Measured
from covidviz.models.checkpoints import find_checkpoint
from covidviz.scans.scan import Geometry


def test_an_xray_answer_leads_with_opacity_though_normal_is_its_likeliest_class():
    answer = Answer({"covid": 0.35, "normal": 0.4, "pneumonia": 0.25}, 0, "normal")
    said = statement("siamese-vgg16", answer)
    assert (said.label, said.score, said.guesses_kind) == ("opacity", 0.6, True)


def test_only_the_shipped_ct_labels_mean_opacity():
    answer = Answer({"covid": 0.2, "non-covid": 0.8}, 0, "non-covid")
    assert statement("siamese-vgg16", answer).classes == {"opacity": 0.2, "no opacity": 0.8}
    assert statement("siamese-vgg16", answer).label == "no opacity"
    assert statement("mine", answer).label == "non-covid"
    assert statement("mine", Answer({"normal": 0.1, "tb": 0.9}, 0, "normal")).label == "tb"


def test_a_figure_is_given_only_if_the_card_has_it():
    def card(**figures):
        measured = Measured(scans=9, figures={k: Figure(value=x) for k, x in figures.items()})
        shipped = find_checkpoint("siamese-vgg16", "cxr").card
        return shipped.model_copy(update={"figures": {"test": {"all": measured}}})

    assert "an AUC of 0.87" in pair_record(card(verification_auc=0.87))
    assert track_record(card(auc=0.9), "auc") == "AUC 0.90 on 9 test scans."
    assert pair_record(card(auc=0.9)) == "" and "not measured" in track_record(card(auc=0.9))


def test_slices_are_counted_from_one_in_runs():
    assert slice_numbers({8, 2, 4, 3}) == "slices 3 to 5, 9" and slice_numbers({0}) == "slice 1"


def test_a_change_is_current_less_prior_and_in_millilitres_only_if_both_are():
    def volumes(ground_glass, measured=True):
        return Volumes(measured, dict.fromkeys(ZONES, Amount(500, ground_glass, 10)))

    assert zone_changes(volumes(15), volumes(40)).rows[0] == (
        "Right upper",
        "−5.0 points",
        "−25 mL",
    )
    assert zone_changes(volumes(40), volumes(15, False)).rows[5] == (
        "Left lower",
        "+5.0 points",
        "",
    )
    assert signed(-0.004, ".2f") == "0.00"


def test_studies_are_aligned_by_their_lungs_whatever_lies_beyond_them():
    def places(lungs, step):
        square = np.ones((4, 4), np.uint8)
        seen = Inspection((slice(0, 4),) * 2, square, "ct", square > 0)
        scored = Diagnosis("", "ok", reading=Reading("absent", 0), inspection=seen)
        slices = tuple(scored if x == "#" else Diagnosis("", "refused") for x in lungs)
        geometry = Geometry((1, 1), tuple(step * x for x in range(len(lungs))))
        return places_along_lungs(Diagnosis("", "ok", slices=slices), geometry)

    coarse, fine = places("###...", 9), places("....#########", 2)
    assert counterparts(coarse, fine) == [5, 8, 11, 12, 12, 12]
    assert counterparts(fine, coarse)[4:] == [0, 0, 0, 1, 1, 1, 2, 2, 2]
