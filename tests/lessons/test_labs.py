import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from covidviz.datasets.dataset import open_dataset
from covidviz.datasets.samples import Sample
from covidviz.lessons import labs
from covidviz.lessons.turns import in_turn
from covidviz.models.checkpoints import trained_checkpoints
from covidviz.progress import Stopped, listening


def test_the_leaky_model_repeats_whichever_label_it_is_told(phantoms):
    lab = labs.leak_lab(open_dataset([phantoms]).samples)
    assert lab.with_labels == 1 and all(p[told] > 0.9 for told, p in lab.answers.items())
    assert not trained_checkpoints()


def test_the_model_follows_the_stamp_and_stares_at_it_unless_it_sees_only_lungs(phantoms):
    lab = labs.shortcut_lab(open_dataset([phantoms]).samples)
    assert lab.accuracy["whole"][0] > 0.9 and lab.accuracy["whole"][1] < 0.3
    assert lab.accuracy["lungs"][1] > 0.7
    gaze = lab.gazes["whole"]
    assert gaze.called == "covid" and gaze.heat[:50].mean() > 2 * gaze.heat[50:].mean()


def test_the_share_is_of_one_class(phantoms, tmp_path):
    samples = open_dataset([phantoms]).samples
    copies = labs._stamped(samples, "covid", 0.25, tmp_path / "stamped")
    stamped = [x.label for x in copies if np.all(x.scan().pixels[3, 3:43] == 255)]
    assert stamped == ["covid"] * 6


def test_one_lab_trains_at_a_time_and_a_class_shares_its_outcome(tmp_path):
    (tmp_path / "film").touch()
    samples = [Sample(tmp_path / "film", "normal", "here", "one")]
    started, may_end, trained = threading.Event(), threading.Event(), []

    def lab(samples, share):
        trained.append(share)
        started.set()
        assert may_end.wait(30)
        return 1 / share

    def give_up(*progress):
        raise Stopped

    with ThreadPoolExecutor() as students:
        same = [students.submit(in_turn, lab, samples, 1) for _ in range(3)]
        assert started.wait(30)
        with listening(give_up), pytest.raises(Stopped):
            in_turn(lab, samples, 2)
        assert trained == [1]
        may_end.set()
        assert [x.result() for x in same] == [1] * 3
    with pytest.raises(ZeroDivisionError):
        in_turn(lab, samples, 0)
    assert in_turn(lab, samples, 2) == 0.5 and trained == [1, 0, 2]
