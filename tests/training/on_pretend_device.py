"""Tests that need a process of their own. `test_devices.py` starts it."""

import threading
from dataclasses import replace

import pytest
import torch

from covidviz.datasets.dataset import open_dataset
from covidviz.models.families import FAMILIES, LESION_FINDER, LUNG_FINDER, build_network
from covidviz.models.gin import GraphClassifier
from covidviz.models.network import Network
from covidviz.progress import Stopped, listening
from covidviz.training.batches import Batches
from covidviz.training.device_check import TRAINED_BY_STEPS, check_device
from covidviz.training.recipe import AUGMENTATIONS, Recipe
from covidviz.training.train import make_spec, train
from tests.training import pretend_device
from tests.training.pretend_device import CPU, aten, operations, pretending


@pytest.fixture
def device():
    with pretending() as device:
        yield device


@pytest.fixture(scope="module")
def samples(phantoms):
    """A few scans. Any picture will do as a mask."""
    every = open_dataset([phantoms]).samples
    few = {(s.split, s.label, s.path.stem[-1]): s for s in every if s.path.stem[-1] in "01"}
    return [replace(s, lung_mask=s.path, lesion_mask=s.path) for s in few.values()]


def recipe_for(model, **changes):
    """With every setting that makes or moves a tensor."""
    return Recipe.checked(
        {
            "model": model,
            "modality": "cxr",
            "input": {"size": 64, "view": "stretched" if model == LUNG_FINDER else "lungs"},
            "augmentation": AUGMENTATIONS["full"].model_dump() | {"haze": 0.1, "shading": 0.1},
            "clear_label": "normal",
            "batch_norm": True,
            "presence": model == LESION_FINDER,
            "calibrate": True,
            "gradient_clip": 1,
            "keep": "last",
            "epochs": 2,
            "draws": 2,
            "batch_size": 2,
        }
        | changes
    )


def stopped_in_second_epoch(recipe, samples, device, state):
    def stop(title, done, total):
        if (title, done) == ("Training", 2):
            raise Stopped

    with listening(stop):
        return train(recipe, samples, device, state_file=state)


def test_the_device_keeps_its_rules(device):
    there = torch.ones(2, 2, 2, 2, device=device)
    with pytest.raises(RuntimeError, match="same device"):
        there + torch.ones(2)
    with pytest.raises((TypeError, RuntimeError), match="numpy"):
        there.numpy()
    with pytest.raises(TypeError, match="float64"):
        there.double()
    with pytest.raises(RuntimeError, match="channels-last"):
        torch.nn.BatchNorm2d(2).to(device)(there.to(memory_format=torch.channels_last))


@pytest.mark.parametrize("model", TRAINED_BY_STEPS)
def test_every_family_trains_stops_resumes_and_saves(model, samples, device, tmp_path):
    recipe, state, epochs = recipe_for(model), tmp_path / "state", []
    stopped = stopped_in_second_epoch(recipe, samples, device, state)
    resumed = train(
        recipe, samples, device, state_file=state, on_epoch=lambda x: epochs.append(len(x))
    )
    assert epochs == [2] and operations[aten._fused_adamw_] >= 3
    assert resumed.network.device == device and resumed.validation != stopped.validation

    saved = resumed.save(tmp_path / "cxr-mine", name="mine", command="")
    assert saved.card.trained_on == "PRETEND"
    assert saved.network(Network)(torch.rand(1, 1, 64, 64)).isfinite().all()


def test_a_run_moves_between_devices_with_its_frozen_blocks(samples, device, tmp_path):
    recipe = recipe_for("siamese-alexnet", start="shipped", frozen_blocks=1, optimizer="sgd")
    for first, second in ((CPU, device), (device, CPU)):
        state, epochs = tmp_path / first.type, []
        stopped_in_second_epoch(recipe, samples, first, state)
        train(recipe, samples, second, state_file=state, on_epoch=epochs.append)
        assert len(epochs) == 1


@pytest.mark.parametrize(
    "model", [name for name, x in FAMILIES.items() if issubclass(x.network, GraphClassifier)]
)
def test_graphs_are_built_ahead_and_give_the_same_answers(model, samples, device, monkeypatch):
    recipe, threads = recipe_for(model, draws=12), []
    network = build_network(make_spec(recipe, samples)).on(device).eval()
    build = network.build_inputs

    def watched(pixels):
        threads.append(threading.current_thread())
        return build(pixels)

    monkeypatch.setattr(network, "build_inputs", watched)
    answers = [(x, network(x)) for x, _ in Batches(samples, network, recipe, training=True).epoch()]
    assert len(threads) == 6 and threading.current_thread() not in threads
    assert all(torch.equal(network(images.clone()), answer) for images, answer in answers)


@pytest.fixture
def two_steps(monkeypatch):
    monkeypatch.setattr("covidviz.training.device_check._STEPS_ON_GPU", 1)


@pytest.mark.parametrize("model", TRAINED_BY_STEPS)
def test_the_check_passes_a_sound_device(model, device, two_steps):
    check = check_device(model, device, size=64, batch_size=2)
    assert not check.fault and check.loss_gap < 1e-3 and check.scans_per_second > 0
    assert check.gradient_gap < 0.02


def test_the_check_finds_wrong_gradients_and_missing_kernels(device, two_steps, monkeypatch):
    def miscomputing(operation, args, tensors):
        if operation.overloadpacket is aten.native_batch_norm_backward:
            args[0].held.mul_(3)

    def failing(operation, args, tensors):
        if operation.overloadpacket is aten.convolution:
            raise RuntimeError("no kernel image is available\nCompile with more")

    for kernel, fault in (
        (miscomputing, "its gradients differ from the CPU's"),
        (failing, "no kernel image is available"),
    ):
        monkeypatch.setattr(pretend_device, "_check_rules", kernel)
        assert check_device("siamese-alexnet", device, size=64, batch_size=2).fault == fault
