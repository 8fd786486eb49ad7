import numpy as np
import pytest
import torch

from benchmarks.plain import PlainGraphCovidNet
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.lessons.pairs import pair_losses
from covidviz.models.families import CLASSIFIERS, build_network
from covidviz.models.gin import PixelGINConv
from covidviz.models.network import as_batch
from covidviz.models.spec import InputSettings, Spec
from covidviz.models.views import cut_out
from covidviz.scans.framing import resize, to_square

LABELS = ("covid", "normal", "pneumonia")


def network(family, **options):
    torch.manual_seed(0)
    return build_network(
        Spec(family=family, modality="cxr", labels=LABELS, input=InputSettings(size=64), **options)
    )


@pytest.fixture
def images(film, ct):
    return as_batch([resize(film.pixels, 64, 64), resize(ct.pixels, 64, 64)])


@pytest.mark.parametrize("family", CLASSIFIERS)
@pytest.mark.parametrize("clear_label", [None, "normal"])
def test_probabilities_sum_to_one_and_do_not_depend_on_the_batch(family, clear_label, images):
    model = network(family, clear_label=clear_label).eval()
    together = model(images).exp()
    assert torch.allclose(together.sum(1), torch.ones(2))
    assert torch.allclose(together[1:], model(images[1:]).exp(), atol=1e-5)


@pytest.mark.parametrize("family", CLASSIFIERS)
@pytest.mark.parametrize("batch", [1, 2])
def test_empty_and_constant_graphs_train_and_predict(family, batch):
    blank, step = torch.zeros(batch, 1, 64, 64), torch.zeros(batch, 1, 64, 64)
    step[0, :, :, 32:] = 1
    model = network(family)
    for images in (blank, step):
        model.train().losses(model.frozen(images), torch.eye(3)[:batch], 0.5)["loss"].backward()
        assert all(x.grad.isfinite().all() for x in model.parameters() if x.grad is not None)
        assert model.eval()(images).isfinite().all()


@pytest.mark.parametrize("family", ["graphcovidnet", "graphcovidnet-plus"])
def test_no_label_reaches_a_node_feature(family, images):
    model, seen = network(family), []
    for layer in model.modules():
        if isinstance(layer, PixelGINConv):
            layer.register_forward_pre_hook(lambda _, inputs: seen[-1].append(inputs[0].clone()))
    for labels in ([0, 1], [2, 0]):
        seen.append([])
        torch.manual_seed(0)
        model.losses(images, torch.eye(3)[labels], 0.5)
    assert len(seen[0]) >= 3 and all(map(torch.equal, *seen, strict=True))


def test_graphcovidnet_agrees_with_stock_layers_in_output_and_gradient(ct):
    ours, plain = network("graphcovidnet").eval(), PlainGraphCovidNet(3).eval()
    plain.load_state_dict(ours.state_dict())
    found = edge_graph(square := to_square(ct.pixels))
    links = torch.from_numpy(found.graph.edge_index()).long()
    outputs = ours(as_batch([square])), plain(torch.from_numpy(found.features)[:, None], links)
    assert torch.allclose(*outputs, atol=1e-5)
    for output in outputs:
        output[0, 0].backward()
    for name, parameter in plain.named_parameters():
        assert torch.allclose(parameter.grad, ours.get_parameter(name).grad, atol=1e-4)


def test_the_siamese_loss_is_verification_and_half_of_each_class_loss(images):
    model = network("siamese-alexnet").eval()
    loss = model.losses(model.frozen(images), torch.eye(3)[:2], 0.5)["loss"].item()
    pair = pair_losses(model, model.embed(images), LABELS[:2])
    assert loss == pytest.approx(pair.verification + 0.5 * pair.first + 0.5 * pair.second, abs=1e-5)


def test_the_lung_view_ignores_what_lies_outside_the_lungs(film):
    square, lungs = to_square(film.pixels), np.zeros((224, 224), bool)
    lungs[40:170, 40:100] = lungs[40:170, 124:184] = True
    stamped = square.copy()
    stamped[:30] = stamped[180:] = 255
    settings = InputSettings(view="lungs", size=128, behind_heart=True)
    view = cut_out(square, lungs, settings).view(128)
    assert np.array_equal(view.image, cut_out(stamped, lungs, settings).view(128).image)
    back = view.put_back(view.take(lungs).astype(np.float32)) > 127
    assert (back != lungs).mean() < 0.005
