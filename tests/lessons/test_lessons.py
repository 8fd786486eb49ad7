import numpy as np
import pytest
import torch

from covidviz.datasets.dataset import open_dataset
from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.inspection import inspect
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.lessons import edges
from covidviz.lessons.labs import leak_lab, shortcut_lab
from covidviz.lessons.message_passing import pass_through
from covidviz.models.checkpoints import find_checkpoint, trained_checkpoints
from covidviz.models.graphcovidnet import GraphCovidNet


def test_the_sums_on_screen_are_the_kernels_times_the_pixels(ct):
    across, down = edges.kernels()
    assert across.tolist() == [[-1, 0, 1]] * 3 == down.T.tolist()
    sums = edges.pixel_sums(ct.pixels, *edges.busiest_pixel(edge_graph(ct.pixels)))
    assert (sums.across, sums.down) == ((sums.values * across).sum(), (sums.values * down).sum())
    assert sums.edge == min(255, round(np.hypot(sums.across, sums.down)))


def test_message_passing_shows_what_the_shipped_model_computes(ct):
    checkpoint, inspection = find_checkpoint("graphcovidnet", "ct"), inspect(ct)
    network = checkpoint.network(GraphCovidNet)
    passage = pass_through(network, edge_graph(inspection.square))
    assert passage.probabilities == pytest.approx(ask(checkpoint, inspection).probabilities)
    total = torch.from_numpy(passage.summands(500, 2).sum(0))
    by_hand = network.norms[1](network.layers[1].nn(total).relu()).detach()
    assert np.allclose(by_hand, passage.states[2][500], atol=1e-4)
    assert {*passage.within(500, 1)} == {500, *passage.neighbours(500)}


def test_the_leaky_model_repeats_whichever_label_it_is_told(phantoms):
    lab = leak_lab(open_dataset([phantoms]).samples)
    assert lab.with_labels == 1 and all(p[told] > 0.9 for told, p in lab.answers.items())
    assert not trained_checkpoints()


def test_the_model_follows_the_marker_unless_it_sees_only_lungs(phantoms):
    accuracy = shortcut_lab(open_dataset([phantoms]).samples, "cxr").accuracy
    assert accuracy["whole"][0] > 0.9 and accuracy["whole"][1] < 0.3
    assert accuracy["lungs"][1] > 0.7
