import numpy as np
import pytest
import torch
from scipy.ndimage import sobel

from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.inspection import inspect
from covidviz.diagnosis.result import diagnose_inspected
from covidviz.graphs.edges import edge_map
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.lessons import damage, edges
from covidviz.lessons.damage import Damage, Mark, Retrial
from covidviz.lessons.message_passing import pass_through
from covidviz.lessons.plus import FEATURE_NAMES, placement, pyramid
from covidviz.lessons.prevalence import Crowd, ErrorRates, crowd, measured_rates
from covidviz.lessons.quiz import Question, Quiz, warmest_place
from covidviz.models.cards import Figure, Measured
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.graphcovidnet import GraphCovidNet
from covidviz.models.graphcovidnet_plus import GraphCovidNetPlus
from covidviz.models.network import as_batch
from covidviz.plots.lessons import adjacency_picture


@pytest.fixture(scope="module")
def seen(film):
    return inspect(film)


def test_the_kernels_give_the_papers_map_and_the_textbooks(film):
    def made(name):
        return edges.kernel_edges(film.pixels, edges.KERNELS[name])

    assert np.array_equal(made("Prewitt"), edge_map(film.pixels))
    expected = np.hypot(*(sobel(film.pixels.astype(float), axis) for axis in (0, 1)))
    assert np.array_equal(made("Sobel")[1:-1, 1:-1], expected.round().clip(0, 255)[1:-1, 1:-1])
    dot = np.pad(np.array([[10]], np.uint8), 2)
    laplacian = edges.kernel_edges(dot, edges.KERNELS["Laplacian"])
    assert laplacian[1:4, 1:4].tolist() == [[0, 10, 0], [10, 40, 10], [0, 10, 0]]


def test_a_small_matrix_counts_its_nodes_in_whole_numbers():
    layout = adjacency_picture(np.zeros((2, 2))).layout
    assert (layout.xaxis.dtick, layout.yaxis.dtick) == (1, 1)


def test_message_passing_shows_what_the_shipped_model_computes(ct):
    checkpoint, inspection = find_checkpoint("graphcovidnet", "ct"), inspect(ct)
    network = checkpoint.network(GraphCovidNet)
    passage = pass_through(network, edge_graph(inspection.square))
    assert passage.probabilities == pytest.approx(ask(checkpoint, inspection).probabilities)
    total = torch.from_numpy(passage.summands(500, 2).sum(0))
    by_hand = network.norms[1](network.layers[1].nn(total).relu()).detach()
    assert np.allclose(by_hand, passage.states[2][500], atol=1e-4)
    hops = passage.hops(500)
    assert {*np.flatnonzero(hops == 1)} == {*passage.neighbours(500)}
    second = {x for near in passage.neighbours(500) for x in passage.neighbours(near)}
    assert {*np.flatnonzero(hops == 2)} == second - {500, *passage.neighbours(500)}


def test_the_papers_nodes_lie_outside_the_lungs(seen):
    found = edge_graph(seen.square)
    assert placement(found, seen.lungs).nodes_inside < 0.1 * found.graph.node_count


@torch.inference_mode()
def test_a_node_of_plus_hears_from_what_the_lesson_shows_and_from_nothing_else(seen, monkeypatch):
    network = find_checkpoint("graphcovidnet-plus", "cxr").network(GraphCovidNetPlus)
    steps = pyramid(seen)
    size = len(steps.view)
    rows = np.nonzero(steps.levels[0])[0]
    assert np.allclose(steps.features[:, FEATURE_NAMES.index("how far down")], rows * 2 / size - 1)
    node, column, row = steps.node(3, size // 4, size // 2)
    heard = steps.heard_by(3, column, row)[steps.levels[0]]

    def state_when(changed):
        features = steps.features + np.float32(50) * changed[:, None]
        monkeypatch.setattr(network, "nodes", lambda _: (steps.levels[0][None], features))
        trace = network.trace(as_batch([steps.view]))
        assert np.array_equal(trace.places[0], steps.levels[3])
        return trace.activations[node]

    untouched = state_when(np.zeros_like(heard))
    assert torch.allclose(state_when(~heard), untouched, atol=1e-4)
    assert not torch.allclose(state_when(heard & (rows == rows[heard].max())), untouched)


def test_each_damage_does_what_it_says_and_leaves_the_original(seen):
    square, before = seen.square, seen.square.copy()
    assert np.array_equal(Damage().apply(square), square)
    assert (Damage(noise=8).apply(square) - square.astype(int)).std() == pytest.approx(8, abs=0.5)
    assert Damage(contrast=50).apply(square).std() == pytest.approx(square.std() / 2, abs=0.5)
    assert edge_graph(Damage(blur=4).apply(square)).graph.node_count == 0
    for mark in (Mark("text", ((60, 100),), "Röntgen"), Mark("arrow", ((60, 100),))):
        rows, columns = np.nonzero(Damage([mark]).apply(square) != square)
        assert len(rows) > 30 and np.hypot(rows - 100, columns - 60).max() < 35
    painted = Damage([Mark("paint", ((60, 60), (60, 150)))]).apply(square)
    assert np.ptp(painted[60:150, 52:68]) == 0 and np.array_equal(square, before)


def test_a_retrial_agrees_with_diagnose_and_asks_no_model_twice(seen, monkeypatch):
    retrial = Retrial(seen, drawn=True)
    changed = retrial.inspection(Damage([Mark("text", ((60, 100),), "ICU")]).apply(seen.square))
    expected = diagnose_inspected("", changed)
    assert retrial.reading(changed) == expected.reading
    first = retrial.answer("graphcovidnet", changed)
    assert first.probabilities == expected.answers["graphcovidnet"].probabilities
    monkeypatch.setattr(damage, "ask", pytest.fail)
    assert retrial.answer("graphcovidnet", retrial.inspection(changed.square)) is first
    assert retrial.inspection(seen.square.copy()) is seen
    assert retrial.inspection(np.zeros_like(seen.square)).refusal


def test_at_two_in_a_hundred_most_alarms_of_a_95_per_cent_test_are_false():
    assert crowd(ErrorRates(0.05, 0.05), 0.02) == Crowd(19, 0, 1, 49, 0, 931)
    assert crowd(ErrorRates(0.1, 0.9, 0.2), 0.1) == Crowd(0, 10, 90, 90, 180, 630)


def test_error_rates_come_from_the_card_or_not_at_all():
    shares = {"clear_called_present": 0.03, "finding_called_absent": 0.07, "inconclusive": 0.1}
    measured = Measured(scans=9, figures={x: Figure(value=v) for x, v in shares.items()})
    figures = {"test": {"all": measured}, "val": {"all": Measured(scans=9, figures={})}}
    card = find_checkpoint("reading", "cxr").card.model_copy(update={"figures": figures})
    assert measured_rates(card, "test") == ErrorRates(0.03, 0.07, 0.1, 9)
    assert measured_rates(card, "val") is measured_rates(card, "external") is None


def test_in_the_quiz_a_move_made_twice_counts_once():
    game = Quiz.drawn_from([Question(None, "", number < 4) for number in range(40)])
    assert sorted(x.has_opacity for x in game.questions) == [False] * 4 + [True] * 4
    for number in range(8):
        assert game.number == number
        for call in (True, False):
            game.call(number, "You", call)
            game.call(number, "Unsure", None)
            game.go_on(number)
    assert game.on_last and game.scores() == {"You": (4, 8), "Unsure": (0, 8)}


def test_a_heat_map_is_described_from_the_patients_side():
    lungs = np.zeros((100, 100), bool)
    lungs[10:90, 10:40] = lungs[10:90, 60:90] = True
    heat = np.zeros(lungs.shape, np.float32)
    heat[75:85, 15:25] = 1
    assert warmest_place(heat, lungs, upright=True) == "at the base of the right lung"
    assert warmest_place(heat + heat[:, ::-1], lungs, upright=False) == "at the back of both lungs"
    assert warmest_place(np.roll(heat, 30, 1), lungs, upright=True) == "outside the lungs"
