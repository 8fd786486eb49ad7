"""An epoch of training beside the plain loop, on the GPU where there is one."""

import os
import tempfile
from collections.abc import Sequence
from functools import partial

import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.plain import PlainGraphCovidNet
from benchmarks.timing import Work, side_by_side
from covidviz.datasets.dataset import open_dataset
from covidviz.datasets.phantom_set import phantom_set
from covidviz.datasets.samples import Sample
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.models.families import build_network
from covidviz.models.network import as_batch
from covidviz.models.siamese import Siamese
from covidviz.models.spec import InputSettings
from covidviz.scans.framing import resize
from covidviz.training.batches import Batches
from covidviz.training.devices import choose_device
from covidviz.training.loop import fit
from covidviz.training.recipe import Recipe, load_recipe
from covidviz.training.train import make_spec


def _our_epoch(recipe: Recipe, samples: Sequence[Sample], device: torch.device) -> Work:
    network = build_network(make_spec(recipe, samples)).on(device)
    batches = Batches(samples, network, recipe, training=True)
    return partial(fit, network, recipe, batches, None)


def _plain_graph_epoch(samples: Sequence[Sample], device: torch.device) -> Work:
    """Its graphs are built beforehand, and that time is not counted."""
    network = PlainGraphCovidNet(2).to(device)
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    graphs = [
        (torch.from_numpy(x.features)[:, None], torch.from_numpy(x.graph.edge_index()).long())
        for x in (edge_graph(sample.square()) for sample in samples)
    ]

    def epoch() -> float:
        for (features, links), sample in zip(graphs, samples, strict=True):
            optimizer.zero_grad()
            label = torch.tensor([sample.label == "covid"], device=device).long()
            loss = F.nll_loss(network(features.to(device), links.to(device)), label)
            loss.backward()
            optimizer.step()
        return loss.item()

    return epoch


def _plain_siamese_epoch(recipe: Recipe, samples: Sequence[Sample], device: torch.device) -> Work:
    """Two towers in 32 bits behind a DataLoader. Its images are ready, and it doesn't augment."""
    network = build_network(make_spec(recipe, samples))
    assert isinstance(network, Siamese)
    network.to(device, memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    optimizer = torch.optim.SGD(network.parameters(), 1e-3, momentum=0.9)
    size = recipe.input.size
    images = as_batch([resize(s.square(), size, size) for s in samples]).repeat(1, 3, 1, 1)
    labels = torch.tensor([sample.label == "covid" for sample in samples]).long()
    partners = torch.randperm(len(samples))
    loader = DataLoader(TensorDataset(images, labels, images[partners], labels[partners]), 32, True)

    def epoch() -> float:
        for batch in loader:
            first, first_labels, second, second_labels = (part.to(device) for part in batch)
            one, other = (network.backbone(x).mean((2, 3)) for x in (first, second))
            loss = F.cross_entropy(
                network.verify(one, other), (first_labels == second_labels).long()
            )
            loss = loss + 0.5 * F.cross_entropy(network.class_head(one), first_labels)
            loss = loss + 0.5 * F.cross_entropy(network.class_head(other), second_labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return loss.item()

    return epoch


def run() -> None:
    with tempfile.TemporaryDirectory() as os.environ["COVIDVIZ_HOME"]:
        for modality in ("cxr", "ct"):
            samples = open_dataset([phantom_set(modality)]).readable
            device = choose_device("auto", "graphcovidnet")
            for batch_size in (1, 16):
                recipe = load_recipe(
                    "paper", model="graphcovidnet", epochs=1, batch_size=batch_size
                )
                side_by_side(
                    f"GraphCovidNet, {len(samples)} {modality} graphs, ours in batches of "
                    f"{batch_size}",
                    _plain_graph_epoch(samples, device),
                    _our_epoch(recipe, samples, device),
                    rounds=5,
                )
        device = choose_device()
        for model, pairs, size in (("siamese-alexnet", 96, 224), ("siamese-vgg16", 32, 128)):
            recipe = load_recipe("paper", model=model, epochs=1)
            recipe = recipe.model_copy(update={"input": InputSettings(size=size)})
            side_by_side(
                f"{model}, all layers, {pairs} pairs at {size} px",
                _plain_siamese_epoch(recipe, samples[:pairs], device),
                _our_epoch(recipe, samples[:pairs], device),
                rounds=2,
            )
