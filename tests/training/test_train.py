from collections import Counter
from dataclasses import replace

import pytest
import torch

from covidviz.datasets.dataset import open_dataset
from covidviz.errors import CovidvizError, explain
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import CLASSIFIERS
from covidviz.progress import Stopped, listening
from covidviz.training.batches import Batches, draw, draw_chances
from covidviz.training.prepared import PreparedSamples
from covidviz.training.recipe import RECIPES, load_recipe
from covidviz.training.train import train

CPU = torch.device("cpu")


def tiny(model="siamese-alexnet", **changes):
    small = {"epochs": 3, "draws": 8, "batch_size": 4, "start": "none", "view": "whole"}
    return load_recipe("quick", model=model, **{"modality": "cxr"} | small | changes)


@pytest.fixture
def samples(phantoms):
    return open_dataset([phantoms]).samples


def same_weights(first, second):
    return all(
        map(torch.equal, first.network.state_dict().values(), second.network.state_dict().values())
    )


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_every_family_trains_from_its_shipped_weights_and_saves(model, samples, tmp_path):
    recipe = tiny(model, epochs=1, start="shipped")
    saved = train(recipe, samples, CPU).save(tmp_path / "cxr-a", name="a", command="")
    assert saved.card.spec.labels == ("covid", "normal")
    inherited = find_checkpoint(model, "cxr").extra("fingerprints")
    assert len(saved.extra("fingerprints")) == len(inherited) + 32


def test_a_model_learns_the_phantoms_ground_glass(samples):
    trained = train(tiny(epochs=5, draws=96, batch_size=16, view="lungs"), samples, CPU)
    assert trained.validation["accuracy"] >= 0.85


def test_the_seed_decides_the_result_and_test_scans_do_not(samples, tmp_path):
    unreadable = [replace(s, path=tmp_path / "gone") if s.split == "test" else s for s in samples]
    first = train(tiny(), samples, CPU)
    assert same_weights(first, train(tiny(), unreadable, CPU))
    assert not same_weights(first, train(tiny(seed=1), samples, CPU))


def test_a_stopped_run_keeps_an_epoch_and_resumes_to_the_same_weights(samples, tmp_path):
    def stop_in_second_epoch(title, done, total):
        if (title, done) == ("Training", 3):
            raise Stopped

    recipe, state, epochs = tiny(keep="last"), tmp_path / "state", []
    with listening(stop_in_second_epoch):
        stopped = train(recipe, samples, CPU, state_file=state)
    resumed = train(
        recipe, samples, CPU, state_file=state, on_epoch=lambda x: epochs.append(len(x))
    )
    assert epochs == [2, 3] and not same_weights(stopped, resumed)
    assert same_weights(resumed, train(recipe, samples, CPU))


def test_calibration_scales_the_class_layer_and_lowers_the_validation_loss(samples):
    plain, calibrated = (train(tiny(calibrate=x), samples, CPU) for x in (False, True))
    scale = plain.network.class_layer().weight / calibrated.network.class_layer().weight
    assert scale.mean().item() == pytest.approx(calibrated.validation["temperature"])
    assert scale.std() < 1e-4

    held_out = PreparedSamples([s for s in samples if s.split == "val"], plain.network.spec)
    batches = [*Batches(held_out, plain.network, tiny(), training=False)]
    before, after = (
        sum(x.network.losses(*batch, 1)["class_loss"] for batch in batches)
        for x in (plain, calibrated)
    )
    assert after <= before + 0.01


def test_a_teacher_must_know_the_same_classes(samples):
    with pytest.raises(CovidvizError, match="other classes"):
        train(tiny(teacher="graphcovidnet"), samples, CPU)


def test_a_teacher_softens_the_labels_and_passes_on_what_it_has_seen(samples):
    renamed = [replace(s, label=s.label.replace("normal", "non-covid")) for s in samples[::2]]
    recipe = tiny(epochs=1, modality="ct", teacher="graphcovidnet")
    taught = train(recipe, renamed, CPU)
    batches = Batches(
        PreparedSamples(renamed, taught.network.spec), taught.network, recipe, training=True
    )
    targets = next(iter(batches))[1]
    assert targets.sum(1).tolist() == pytest.approx([1] * 4)
    assert 0.5 <= targets.amax(1).min() < 0.9
    assert len(taught.extras["fingerprints"]) > 200


def test_a_loss_that_is_no_number_ends_with_advice(samples):
    with pytest.raises(CovidvizError, match="lower learning rate"):
        train(tiny("graphcovidnet", learning_rate=1e30), samples, CPU)


def test_running_out_of_memory_is_a_plain_message():
    assert "smaller batch" in explain(torch.OutOfMemoryError("CUDA out of memory."))


def test_draws_even_out_the_classes(samples):
    uneven = [s for s in samples if s.label == "normal"] + [
        s for s in samples if s.label == "covid"
    ][:2]
    drawn = Counter(uneven[number].label for number in draw(draw_chances(uneven, tiny()), 1000))
    assert drawn["covid"] == pytest.approx(500, abs=3)


def test_every_recipe_loads_and_the_papers_is_the_papers():
    assert all(load_recipe(path.stem).datasets for path in RECIPES.glob("*.toml"))
    paper = load_recipe("paper", model="siamese-vgg16")
    assert (paper.optimizer, paper.learning_rate, paper.batch_size, paper.epochs) == (
        "sgd",
        0.001,
        32,
        30,
    )
    assert (paper.start, paper.input.view, paper.input.size) == ("imagenet", "whole", 224)


def test_a_misspelt_setting_is_named(tmp_path):
    (tmp_path / "r.toml").write_text('model = "graphcovidnet"\nepoks = 3')
    with pytest.raises(CovidvizError, match="epoks"):
        load_recipe(str(tmp_path / "r.toml"))
