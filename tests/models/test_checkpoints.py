import hashlib
import json
import shutil

import pytest
import torch

from benchmarks.files import zipped
from covidviz.diagnosis.inspection import inspect
from covidviz.errors import CovidvizError
from covidviz.models import eight_bits, library
from covidviz.models.checkpoints import (
    Checkpoint,
    find_checkpoint,
    free_folder,
    save_checkpoint,
    shipped_folder,
    trained_checkpoints,
)
from covidviz.models.families import FAMILIES, build_network
from covidviz.models.network import Network, as_batch
from covidviz.models.weights import pack, unpack
from covidviz.papers.label_leak import LeakyGraphCovidNet
from covidviz.scans.files import File
from covidviz.training.recipe import Recipe, load_recipe

SHIPPED = [Checkpoint(folder) for folder in sorted(shipped_folder().glob("*/"))]


def test_the_shipped_checkpoints_fit_in_80_mb():
    assert len(SHIPPED) == sum(len(family.ships_for) for family in FAMILIES.values()) - 1
    assert sum(path.stat().st_size for path in shipped_folder().rglob("*.*")) < 80 * 10**6


@pytest.mark.parametrize("checkpoint", SHIPPED, ids=lambda x: x.folder.name)
def test_a_shipped_checkpoint_loads_and_came_from_its_recipe(checkpoint):
    card = checkpoint.card
    assert checkpoint.network(Network).spec == card.spec
    assert Recipe.model_validate(card.recipe) == load_recipe(checkpoint.folder.name)
    assert card.headline("test").scans > 50 and len(checkpoint.extra("fingerprints")) > 200
    assert all(data.credit != "not given" for data in card.data)


def test_8_bit_weights_stay_close():
    weight = torch.randn(64, 64, 3, 3)
    packed = pack({"layer.weight": weight})
    assert packed["layer.weight"].dtype == torch.int8
    assert (unpack(packed)["layer.weight"] - weight).abs().max() < weight.abs().max() / 250


@pytest.mark.parametrize(
    "checkpoint", [x for x in SHIPPED if x.name != "reading"], ids=lambda x: x.folder.name
)
def test_8_bits_give_the_32_bit_answer_whatever_else_is_in_the_batch(checkpoint, film, ct):
    fast = checkpoint.network(Network)
    exact = build_network(fast.spec).eval()
    exact.load_state_dict(checkpoint.weights())
    scan = film if fast.spec.modality == "cxr" else ct
    images = as_batch([inspect(scan).view(fast.spec.input).image])
    with torch.no_grad():
        alone, expected = fast(images), exact(images)
        beside_a_bright_one = fast(torch.cat([images, images * 3]))[:1]
    tolerance = 0.1 * expected.abs().mean()
    assert (alone - expected).abs().mean() < tolerance
    assert (alone - beside_a_bright_one).abs().mean() < tolerance / 2


def test_the_fast_precision_gives_the_32_bit_answer(film):
    checkpoint = find_checkpoint("siamese-vgg16", "cxr")
    fast = checkpoint.network(Network)
    exact = build_network(fast.spec).eval()
    exact.load_state_dict(checkpoint.weights())
    images = as_batch([inspect(film).view(fast.spec.input).image])
    assert torch.allclose(fast(images).exp(), exact(images).exp(), atol=0.02)


def test_a_processor_without_8_bit_layers_gets_32(monkeypatch):
    monkeypatch.setattr(eight_bits, "is_supported", lambda: False)
    shipped = find_checkpoint("siamese-alexnet", "cxr")
    copy = Checkpoint(shutil.copytree(shipped.folder, free_folder("copy", "cxr")))
    state = copy.network(Network).state_dict()
    assert all(torch.equal(x, state[name]) for name, x in shipped.weights().items())


@pytest.fixture
def own():
    shipped = find_checkpoint("graphcovidnet", "cxr")
    return Checkpoint(shutil.copytree(shipped.folder, free_folder("mine", "cxr")))


def test_a_model_is_renamed_exported_imported_and_deleted(own):
    renamed = library.rename(own, "Better name")
    imported = library.import_zip(File.in_memory("m.zip", library.export_zip(renamed)))
    assert imported.card.name == "Better name-2" and imported.digest == renamed.digest
    library.delete(renamed)
    assert trained_checkpoints() == [imported]


@pytest.mark.parametrize("name", ["siamese-vgg16", "Reading", "../up", "", "a/b"])
def test_a_model_takes_no_shipped_or_unsafe_name(own, name):
    with pytest.raises(CovidvizError):
        library.rename(own, name)
    assert trained_checkpoints() == [own]


def test_a_shipped_model_is_not_deleted(own, monkeypatch):
    monkeypatch.setattr(shutil, "rmtree", pytest.fail)
    with pytest.raises(CovidvizError, match="shipped"):
        library.delete(find_checkpoint("graphcovidnet", "cxr"))


def test_a_damaged_or_pickled_import_is_named_and_leaves_nothing(own, tmp_path):
    card, weights = ((own.folder / x).read_bytes() for x in ("card.json", "weights.safetensors"))
    torch.save({"a": torch.ones(1)}, tmp_path / "pickled")
    newer = json.dumps(json.loads(card) | {"format_version": 2})
    for files in (
        (card, weights[:500]),
        (card, (tmp_path / "pickled").read_bytes()),
        (newer, weights),
    ):
        content = zipped(dict(zip(("card.json", "weights.safetensors"), files, strict=True)))
        with pytest.raises(CovidvizError, match=r"bad\.zip can't be imported"):
            library.import_zip(File.in_memory("bad.zip", content))
    assert trained_checkpoints() == [own]


def test_a_leaky_model_can_not_be_saved(own, tmp_path):
    with pytest.raises(CovidvizError, match="can't be saved"):
        save_checkpoint(tmp_path / "leaky", own.card, LeakyGraphCovidNet(own.card.spec), {})


@pytest.mark.parametrize("checksum", [True, False])
def test_weights_that_are_half_zeros_do_not_answer(own, checksum):
    weights = own.folder / "weights.safetensors"
    content = weights.read_bytes()
    promised = hashlib.sha256(content).hexdigest() if checksum else None
    own.rewrite_card(own.card.model_copy(update={"weights_sha256": promised}))
    assert own.network(Network)
    weights.write_bytes(
        content[:3000] + bytes(len(content) // 2) + content[3000 + len(content) // 2 :]
    )
    with pytest.raises(CovidvizError, match="damaged"):
        own.network(Network)
