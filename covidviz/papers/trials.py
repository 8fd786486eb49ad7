"""One throwaway training and its test. Experiments and labs are made of these."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from covidviz.datasets.samples import Sample
from covidviz.metrics.figures import Array
from covidviz.models.families import build_network
from covidviz.models.network import Classifier, Network, mixed_precision
from covidviz.models.spec import Spec
from covidviz.papers.label_leak import LeakyGraphCovidNet
from covidviz.training.batches import Batches, Views
from covidviz.training.loop import Epoch, fit
from covidviz.training.recipe import Recipe
from covidviz.training.starting import start
from covidviz.training.train import make_spec

Build = Callable[[Spec], Network]
CPU = torch.device("cpu")


@dataclass(frozen=True, eq=False)
class Trial:
    """A trained network, and its probabilities for the test scans."""

    network: Classifier
    truth: Array
    probabilities: Array
    history: list[Epoch]
    training_seconds: float
    test_seconds: float

    @property
    def called(self) -> Array:
        """Each test scan's likeliest label."""
        return np.array(self.network.spec.labels)[self.probabilities.argmax(1)]

    @property
    def accuracy(self) -> float:
        """On the test scans."""
        return float((self.called == self.truth).mean())


def run_trial(
    recipe: Recipe,
    training: Sequence[Sample],
    test: Sequence[Sample],
    *,
    device: torch.device = CPU,
    build: Build = build_network,
) -> Trial:
    """Train for the recipe's epochs and test the last, as both papers do. Nothing is saved."""
    spec = make_spec(recipe, [*training, *test])
    torch.manual_seed(recipe.seed)
    network = build(spec)
    assert isinstance(network, Classifier)
    start(network, recipe)
    batches = Batches(training, network.on(device).eval(), recipe, training=True)
    held_out = Views(test, network)

    began = time.perf_counter()
    history = fit(network, recipe, batches, None)
    trained = time.perf_counter()
    labels = torch.tensor([spec.labels.index(sample.label) for sample in test], device=device)
    answers = []
    with torch.no_grad(), mixed_precision(network):
        for part in torch.arange(len(test)).split(16):
            images = held_out.take(part)[0]
            # As in the paper, a leaky network is told the test labels too.
            answers.append(
                network.given_labels(images, labels[part])
                if isinstance(network, LeakyGraphCovidNet)
                else network(images)
            )
    probabilities = torch.cat(answers).exp().cpu().numpy()
    truth = np.array([sample.label for sample in test])
    return Trial(
        network, truth, probabilities, history, trained - began, time.perf_counter() - trained
    )
