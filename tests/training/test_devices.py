import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from covidviz.cli import main
from covidviz.datasets.dataset import open_dataset
from covidviz.errors import CovidvizError, explain
from covidviz.jobs.runs import all_runs
from covidviz.models import hardware, network
from covidviz.models.families import build_network
from covidviz.models.siamese_cnns import SiameseAlexNet
from covidviz.models.spec import InputSettings, Spec
from covidviz.progress import listening
from covidviz.training import devices
from covidviz.training.devices import choose_device, device_faults, usable_devices
from covidviz.training.recipe import Recipe
from covidviz.training.state import resume_state, save_state
from covidviz.training.steps import Learner
from covidviz.training.train import train

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nMore."


def test_every_family_on_a_pretend_device(tmp_path):
    tests = Path(__file__).with_name("on_pretend_device.py")
    command = [sys.executable, "-m", "pytest", tests, f"--basetemp={tmp_path / 'inner'}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.fixture
def card(monkeypatch):
    """Makes torch report an NVIDIA card, whose first operation may fail."""

    def install(name, capability, *, error=None, found=True, built_for="13.0"):
        def try_out(device):
            if error:
                raise RuntimeError(error)

        for function, answer in {
            "is_available": found,
            "get_device_name": name,
            "get_device_capability": capability,
            "is_bf16_supported": capability >= (8, 0),
        }.items():
            monkeypatch.setattr(torch.cuda, function, lambda *_, x=answer, **__: x)
        monkeypatch.setattr(torch.mps, "is_available", lambda: False)
        monkeypatch.setattr(torch.version, "cuda", built_for)
        monkeypatch.setattr(devices.shutil, "which", lambda program: program)
        monkeypatch.setattr(devices, "_try_out", try_out)
        devices._lasting_availability.cache_clear()

    yield install
    devices._lasting_availability.cache_clear()


def test_the_operation_that_tries_a_device_is_sound():
    assert devices._try_out(CPU) is None


@pytest.mark.parametrize(
    ("state", "advice"),
    [
        ({"error": NO_KERNEL}, ["GTX 1080", "no kernel image", "whl/cu126"]),
        ({"found": False, "built_for": None}, ["built without CUDA", "whl/cu130"]),
        ({"found": False}, ["Update the driver"]),
        ({"error": "CUDA error: out of memory"}, ["memory is full"]),
    ],
)
def test_a_gpu_that_does_not_work_is_passed_over_with_advice(card, state, advice):
    card("GTX 1080", (6, 1), **state)
    (fault,) = device_faults()
    assert choose_device() == CPU and all(words in fault for words in advice)
    with pytest.raises(CovidvizError, match=advice[0]):
        choose_device("cuda")


def test_a_gpu_that_works_is_chosen_and_a_family_keeps_to_its_devices(card):
    card("Tesla T4", (7, 5))
    assert choose_device() == CUDA and usable_devices() == ["cuda", "cpu"] and not device_faults()
    with pytest.raises(CovidvizError, match="graphcovidnet can't train on the device 'mps'"):
        choose_device("mps", "graphcovidnet")


def test_a_run_says_why_it_fell_back_to_the_cpu(card, phantoms, capsys, monkeypatch):
    card("Tesla V100", (7, 0))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # so that torch leaves it alone
    assert main(["train", str(phantoms), "--model=graphcovidnet", "--epochs=1", "--draws=2"]) == 0
    (notice,) = all_runs()[0].notices
    assert "cu126" in notice and notice in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "capability", "precision"),
    [
        ("A100", (8, 0), torch.bfloat16),
        ("Tesla T4", (7, 5), torch.float16),
        ("GeForce GTX 1660", (7, 5), torch.float32),
        ("Tesla P40", (6, 1), torch.float32),
    ],
)
def test_each_card_gets_its_precision(card, name, capability, precision):
    card(name, capability)
    assert hardware.fastest_precision(CUDA) == precision


def learner_for(family, **settings):
    torch.manual_seed(0)
    spec = Spec(family=family, modality="cxr", labels=("a", "b"), input=InputSettings(size=64))
    return Learner(build_network(spec).eval(), Recipe(model=family, optimizer="sgd", **settings))


def gradient(learner):
    return torch.cat([x.grad.flatten() for x in learner.network.parameters()])


@pytest.fixture
def batch():
    images = torch.rand(5, 1, 64, 64, generator=torch.Generator().manual_seed(0))
    return images, torch.eye(2)[[0, 1, 1, 0, 1]]


def test_float16_scales_its_loss_skips_an_overflow_and_resumes(batch, monkeypatch, tmp_path):
    class Dense(SiameseAlexNet):
        """Its heads alone, as most CPUs take long over convolutions in float16."""

        def feature_map(self, inputs):
            return inputs.flatten(1)[:, :256, None, None]

    def learner_in(precision):
        monkeypatch.setattr(network, "fastest_precision", lambda device: precision)
        torch.manual_seed(0)
        heads = Dense(Spec(family="", modality="cxr", labels=("a", "b"), input=InputSettings()))
        heads.backbone = torch.nn.Sequential()
        return Learner(heads.eval(), Recipe(model="", optimizer="sgd", gradient_clip=0.01))

    (exact := learner_in(torch.float32)).step(*batch)
    (half := learner_in(torch.float16)).step(*batch)
    assert half.scaler.get_scale() == 1024 and not exact.scaler.is_enabled()
    assert gradient(half).norm() == pytest.approx(0.01, rel=1e-3)  # clipped after unscaling
    assert 0 < (gradient(half) - gradient(exact)).norm() < 0.0005

    half.scaler.update(2.0**40)
    weights = half.network.class_layer().weight.clone()
    half.step(*batch)
    assert torch.equal(weights, half.network.class_layer().weight)
    save_state(tmp_path / "state", half, [], {"kept": weights})
    resume_state(tmp_path / "state", resumed := learner_in(torch.float16))
    assert resumed.scaler.get_scale() == 2.0**39


def limit_memory(monkeypatch, owner, method, most):
    """The method runs out of memory on more than `most` scans."""
    real, sizes = getattr(owner, method), []

    def limited(self, inputs, *others):
        sizes.append(len(inputs))
        if len(inputs) > most:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return real(self, inputs, *others)

    monkeypatch.setattr(owner, method, limited)
    return sizes


def test_a_split_batch_gives_the_gradient_of_the_whole(batch, monkeypatch):
    whole, split = learner_for("graphcovidnet"), learner_for("graphcovidnet")
    expected = whole.step(*batch)
    sizes = limit_memory(monkeypatch, type(split.network), "losses", 2)
    figures = split.step(*batch)
    assert figures.keys() == expected.keys()
    assert all(torch.allclose(figures[name], expected[name]) for name in figures)
    assert torch.allclose(gradient(split), gradient(whole), atol=1e-6)
    split.step(*batch)
    assert sizes == [5, 3, 2, 1, 1, 1, 2, 1, 1, 1]


def test_a_run_goes_on_when_memory_runs_out_at_any_stage(phantoms, monkeypatch):
    settings = {"model": "siamese-alexnet", "modality": "cxr", "input": {"size": 64}}
    settings |= {"start": "shipped", "batch_norm": True, "frozen_blocks": 3, "calibrate": True}
    recipe = Recipe.checked(settings | {"epochs": 1, "draws": 8, "batch_size": 8})
    samples, notices = open_dataset([phantoms]).samples, []
    for method in ("frozen", "feature_map"):
        limit_memory(monkeypatch, SiameseAlexNet, method, 2)
    with listening(lambda *_: None, notices.append):
        trained = train(recipe, samples, CPU)
    assert trained.validation["temperature"] > 0 and "in parts" in notices[0]

    limit_memory(monkeypatch, SiameseAlexNet, "feature_map", 1)  # which leaves no pairs
    with pytest.raises(CovidvizError, match="even on the smallest batch"):
        train(recipe, samples, CPU)


@pytest.mark.parametrize(
    "words",
    [
        "MPS backend out of memory (MPS allocated: 8 GB)",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes",
    ],
)
def test_running_out_of_memory_is_a_plain_message(words, monkeypatch, capsys):
    def fail(options):
        raise RuntimeError(words)

    monkeypatch.setattr("covidviz.cli.check_device.run", fail)
    assert main(["check-device"]) == 1
    assert "ran out of memory" in explain(RuntimeError(words)) in capsys.readouterr().err


def test_check_device_reports_each_device_and_fails_on_a_fault(capsys, monkeypatch):
    arguments = ["check-device", "--model", "graphcovidnet"]
    assert main([*arguments, "--json"]) == 0
    check = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert (check["device"], check["fault"]) == ("CPU", "") and check["scans_per_second"] > 0

    monkeypatch.setattr(torch.optim.AdamW, "step", lambda self: None)
    assert main(arguments) == 1
    assert "no usable weights" in capsys.readouterr().out
    assert main(["check-device", "--model", "reading"]) == 1
