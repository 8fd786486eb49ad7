from collections import Counter
from dataclasses import replace

import pytest
import torch

from covidviz.datasets.dataset import open_dataset
from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import CLASSIFIERS, FAMILIES, build_network, shipped_classifiers
from covidviz.progress import Stopped, listening
from covidviz.scans.pictures import as_png
from covidviz.training.batches import Batches, Views
from covidviz.training.calibration import calibrate
from covidviz.training.draws import draw, draw_chances
from covidviz.training.recipe import RECIPES, Augmentation, Recipe, load_recipe
from covidviz.training.steadying import embedded_pairs, steady_class_head
from covidviz.training.train import make_spec, train

CPU = torch.device("cpu")


def tiny(model="siamese-alexnet", *, preset="quick", size=64, **changes):
    small = {"epochs": 3, "draws": 8, "batch_size": 4, "start": "none", "view": "whole"}
    recipe = load_recipe(preset, model=model, **{"modality": "cxr"} | small | changes)
    return recipe.model_copy(update={"input": recipe.input.model_copy(update={"size": size})})


@pytest.fixture
def samples(phantoms):
    return open_dataset([phantoms]).samples


def same_weights(first, second):
    return all(
        map(
            torch.equal,
            first.network.state_dict().values(),
            second.network.state_dict().values(),
            strict=True,
        )
    )


@pytest.mark.parametrize("model", shipped_classifiers("cxr"))
def test_every_family_trains_from_its_shipped_weights_and_saves(model, samples, tmp_path):
    recipe = tiny(model, epochs=1, start="shipped")
    saved = train(recipe, samples, CPU).save(tmp_path / "cxr-a", name="a", command="")
    assert saved.card.spec.labels == ("covid", "normal")
    inherited = find_checkpoint(model, "cxr").extra("fingerprints")
    assert len(saved.extra("fingerprints")) == len(inherited) + 8
    assert sum(sum(data.scans.values()) for data in saved.card.data) == 8
    assert "kermany" in {data.source for data in saved.card.data}


def test_the_papers_alexnet_takes_on_the_layers_of_the_shipped_weights(samples):
    trained = train(tiny(preset="paper", epochs=1, start="shipped"), samples, CPU)
    assert trained.recipe.batch_norm and trained.start.name.startswith("cxr-siamese-alexnet")


def test_a_model_learns_the_phantoms_ground_glass(samples):
    trained = train(tiny(epochs=5, draws=96, batch_size=16, view="lungs", size=96), samples, CPU)
    assert trained.validation["accuracy"] >= 0.85
    itself = torch.zeros(256)
    assert trained.network.verify(itself, itself).softmax(0)[1] >= 0.9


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


def test_calibration_undoes_overconfidence(samples):
    recipe = tiny(epochs=1, label_smoothing=0.2, calibrate=True)
    trained = train(recipe, samples, CPU)
    network, held_out = trained.network, [s for s in samples if s.split == "val"]
    batches = Batches(held_out, network, recipe, training=False)

    @torch.no_grad()
    def loss():
        return sum(network.losses(*batch, 1)["class_loss"].item() for batch in batches.epoch())

    with torch.no_grad():
        for parameter in network.class_layer().parameters():
            parameter *= 40 * trained.validation["temperature"]
    before, weight = loss(), network.class_layer().weight.clone()
    temperature = calibrate(network, batches)
    assert temperature > 2 and loss() < 0.9 * before
    assert torch.allclose(network.class_layer().weight * temperature, weight)


def test_a_negative_trains_as_the_positive_that_it_is_tested_as(samples, tmp_path):
    (tmp_path / "negative.png").write_bytes(as_png(255 - samples[0].scan().pixels))
    pair = [samples[0], replace(samples[0], path=tmp_path / "negative.png")]
    views = Views(pair, build_network(make_spec(tiny(view="lungs"), samples)))
    assert torch.equal(*views.take(torch.arange(2))[0])
    assert torch.equal(*views.fingerprints)


@pytest.mark.parametrize("preset", ["quick", "thorough"])
@pytest.mark.parametrize("model", CLASSIFIERS)
def test_a_presets_lung_view_is_the_shipped_models(model, preset, samples):
    for modality in FAMILIES[model].ships_for:
        shipped = find_checkpoint(model, modality).card.spec.input
        view = make_spec(load_recipe(preset, model=model, modality=modality), samples).input
        assert view.model_copy(update={"size": shipped.size}) == shipped


def test_frozen_blocks_do_not_limit_a_run_to_one_epochs_scans(samples):
    recipe = tiny(epochs=4, augmentation="none")
    network = build_network(make_spec(recipe, samples)).eval()
    network.freeze(1)
    batches = Batches(samples, network, recipe, training=True)
    inputs = torch.cat([x for epoch in range(4) for x, _ in batches.epoch(epoch)])
    assert len(inputs.unique(dim=0)) == len(batches.seen(4)) == 32


def test_the_opacity_finder_learns_from_shares_and_clear_slices_alone(samples):
    given = [replace(s, opacity_share=0.3 if s.label == "covid" else None) for s in samples]
    settings = {"presence": True, "input": {"view": "lungs", "size": 64}, "modality": "cxr"}
    recipe = Recipe.checked({"model": "lesion-finder", "epochs": 1, "draws": 8, **settings})
    trained = train(recipe, given, CPU)
    assert {s.label for s in trained.fitted_on} == {"covid", "normal"}
    assert 0 < trained.validation["share_gap"] < 1 and trained.validation["presence_loss"] > 0


def test_a_teacher_must_know_the_same_classes(samples):
    with pytest.raises(CovidvizError, match="other classes"):
        train(tiny(teacher="graphcovidnet"), samples, CPU)


def test_a_teacher_softens_the_labels_and_passes_on_what_it_has_seen(samples):
    renamed = [replace(s, label=s.label.replace("normal", "non-covid")) for s in samples[::2]]
    recipe = tiny(epochs=1, modality="ct", teacher="graphcovidnet")
    taught = train(recipe, renamed, CPU)
    targets = next(Batches(renamed, taught.network, recipe, training=True).epoch())[1]
    assert targets.sum(1).tolist() == pytest.approx([1] * 4)
    assert 0.5 <= targets.amax(1).min() < 0.9
    assert len(taught.extras["fingerprints"]) > 200


def test_a_loss_that_is_no_number_ends_with_advice(samples):
    with pytest.raises(CovidvizError, match="lower learning rate"):
        train(tiny("graphcovidnet", learning_rate=1e30), samples, CPU)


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


def test_a_source_is_drawn_by_its_weight_within_its_class(samples):
    two = [replace(s, source="ab"[number % 2]) for number, s in enumerate(samples)]
    chances = draw_chances(two, tiny(source_weights={"a": 3})).tolist()
    shares = Counter()
    for sample, chance in zip(two, chances, strict=True):
        shares[sample.label, sample.source] += chance
    assert [shares["covid", "a"], shares["normal", "b"]] == pytest.approx([3 / 8, 1 / 8])


def test_training_draws_processed_copies_of_the_same_film_and_validation_none(samples):
    recipe = tiny(view="lungs")
    network, numbers = build_network(make_spec(recipe, samples)), torch.tensor([0, 1] * 100)
    plain = Views(samples[:2], network).take(numbers)[0]
    views = Views(samples[:2], network, copies=2)
    assert torch.equal(views.take(numbers)[0], plain)

    torch.manual_seed(0)
    drawn = views.take(numbers, Augmentation())[0]
    assert len(drawn[::2].unique(dim=0)) == len(drawn[1::2].unique(dim=0)) == 3
    assert len(drawn.unique(dim=0)) == 6
    assert 0.3 < (drawn != plain).flatten(1).any(1).float().mean() < 0.5


def test_steadying_brings_a_processed_films_answer_nearer_to_the_plain_ones(samples):
    recipe = tiny(epochs=1, view="lungs", steady_draws=8)
    network = train(recipe.model_copy(update={"steady_draws": 0}), samples, CPU).network
    pairs = embedded_pairs(network, samples, recipe)
    before = network.class_head(pairs).detach()
    steady_class_head(network, pairs)
    after = network.class_head(pairs).detach()
    assert (after - before[:, :1]).square().mean() < 0.9 * (before - before[:, :1]).square().mean()
