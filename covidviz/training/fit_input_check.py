"""Fitting the input check. Its encoder stays as ImageNet left it, so there are no epochs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from covidviz.datasets.samples import Sample
from covidviz.errors import CovidvizError
from covidviz.models.input_check import AXES, CHEST_KINDS, InputCheck
from covidviz.models.network import as_batch, mixed_precision
from covidviz.models.views import whole_view
from covidviz.progress import track
from covidviz.scans.framing import to_square
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.scan import Grey
from covidviz.training import lookalikes
from covidviz.training.augment import augment
from covidviz.training.draws import draw, draw_chances
from covidviz.training.recipe import Recipe

_NEGATIVE = "negative"
_REFUSED_SHARE = 0.002  # of `val`, by each of the two tests
_DISTANCE_ROOM = 1.08  # other hospitals lie further out than `val` does
Features = dict[str, Tensor]  # by kind


def fit_input_check(
    network: InputCheck, recipe: Recipe, training: Sequence[Sample], validation: Sequence[Sample]
) -> dict[str, float]:
    """Fit it on real scans and drawn lookalikes, and return its figures on `val`."""
    random = np.random.default_rng(recipe.seed)
    seen = _encode(network, recipe, _training_pictures(training, recipe, random), vary=True)
    held_out = _encode(network, recipe, _validation_pictures(validation, recipe, random))
    return fit_heads(network, seen, held_out)


@torch.no_grad()
def fit_heads(network: InputCheck, seen: Features, held_out: Features) -> dict[str, float]:
    """Fit the heads and the Gaussians on `seen`, and set their limits on `held_out`."""
    kinds = network.spec.labels
    _fit_linear(network.kind, [seen[kind] for kind in kinds])
    _fit_linear(network.negative, [torch.cat([seen[x] for x in CHEST_KINDS]), seen[_NEGATIVE]])

    for number, kind in enumerate(CHEST_KINDS):
        network.means[number] = seen[kind].mean(0)
        centred = seen[kind] - network.means[number]
        axes = torch.svd_lowrank(centred, AXES + 16, niter=4)[2][:, :AXES].T
        network.axes[number].get_parameter("weight").copy_(axes)
        along = (centred @ axes.T).var(0)
        network.variances[number] = torch.cat([along, (centred.var(0).sum() - along.sum())[None]])
        distances = network.distance(held_out[kind], number)
        network.distance_limits[number] = distances.quantile(1 - _REFUSED_SHARE) * _DISTANCE_ROOM

    real = held_out["cxr"], held_out["ct"]
    chest = (network.kind(x).softmax(1)[:, : len(CHEST_KINDS)].sum(1) for x in real)
    network.least_chest_probability.copy_(min(x.quantile(_REFUSED_SHARE) for x in chest))
    return {"taken_for_negative": (network.negative(torch.cat(real)) > 0).float().mean().item()}


def _fit_linear(layer: nn.Linear, classes: list[Tensor]) -> None:
    labels = np.repeat(np.arange(len(classes)), [len(members) for members in classes])
    features = torch.cat(classes)
    centre = features.mean(0)
    model = LogisticRegression(alpha=0.1, class_weight="balanced", max_iter=300)
    model.fit((features - centre).numpy(), labels)
    layer.weight.copy_(torch.from_numpy(model.coef_))
    layer.bias.copy_(torch.from_numpy(model.intercept_) - layer.weight @ centre)


@torch.no_grad()
def _encode(
    network: InputCheck, recipe: Recipe, pictures: Iterator[tuple[str, Grey]], *, vary: bool = False
) -> Features:
    views = defaultdict(list)
    for kind, square in pictures:
        views[kind].append(whole_view(square, network.spec.input).image)
    features = {}
    for kind, images in track(list(views.items()), "Describing pictures"):
        parts = []
        for start in range(0, len(images), recipe.batch_size):
            batch = as_batch(images[start : start + recipe.batch_size])
            if vary:
                varied = augment(torch.cat([batch, torch.ones_like(batch)], 1), recipe.augmentation)
                batch[::2] = varied[::2, :1]
            with mixed_precision(network):
                parts.append(network(batch))
        features[kind] = torch.cat(parts)
    return features


def _as_exported(square: Grey, kind: str, random: np.random.Generator) -> Grey:
    if kind.endswith("ct") and random.random() < 0.25:
        square = lookalikes.rewindowed(square, random)
    if kind.endswith("cxr") and random.random() < 0.25:
        square = lookalikes.at_the_bedside(square, random)
    return lookalikes.annotated(square, random) if random.random() < 0.15 else square


def _phantoms(count: int, random: np.random.Generator) -> Iterator[tuple[str, Grey]]:
    for _ in range(count):
        phantom = draw_phantom(
            patches=int(random.choice([0, 4, 8])), seed=int(random.integers(99, 2**31))
        )
        film = to_square(phantom.xray(int(random.integers(224, 800))).pixels)
        for _ in range(6):
            ct = to_square(phantom.ct_slice(random.uniform(0.12, 0.85)).pixels)
            yield "phantom-cxr", _as_exported(film, "cxr", random)
            yield "phantom-ct", _as_exported(ct, "ct", random)
            yield "coronal", lookalikes.phantom_cut(phantom, random)
        yield from ((_NEGATIVE, 255 - film), (_NEGATIVE, 255 - ct))


def _training_pictures(
    samples: Sequence[Sample], recipe: Recipe, random: np.random.Generator
) -> Iterator[tuple[str, Grey]]:
    """A sample's label is its modality here."""
    drawn = [samples[i] for i in draw(draw_chances(samples, recipe), recipe.draws or len(samples))]
    films = [sample for sample in drawn if sample.label == "cxr"]
    masked = {x: [s for s in samples if s.label == x and s.lung_mask] for x in ("cxr", "ct")}
    if not all(masked.values()):
        raise CovidvizError("The input check needs both X-rays and CT slices with lung masks.")

    def pick(choices: Sequence[Sample]) -> Sample:
        return choices[int(random.integers(len(choices)))]

    for number, sample in enumerate(track(drawn, "Drawing pictures")):
        square = sample.square()
        yield sample.label, _as_exported(square, sample.label, random)
        if number % 4 == 0:
            yield _NEGATIVE, 255 - _as_exported(square, sample.label, random)
        if number % 8 == 1:
            film, ct = pick(masked["cxr"]), pick(masked["ct"])
            lungs = film.mask(film.lung_mask), ct.mask(ct.lung_mask)
            yield "coronal", lookalikes.coronal(lungs[0], ct.square(), lungs[1], random)
            yield "lateral", lookalikes.lateral([pick(films).square() for _ in range(2)], random)
            yield "turned", lookalikes.turned(square, random, half_turns=sample.label == "cxr")
            alike = [pick(films if number % 32 > 1 else masked["ct"]).square() for _ in range(4)]
            if number % 32 == 9:
                alike[1] = lookalikes.lateral(alike[2:], random)
            yield "several", lookalikes.several(alike, random)
            yield "other", lookalikes.other(square, random)
    yield from _phantoms(30, random)


def _validation_pictures(
    samples: Sequence[Sample], recipe: Recipe, random: np.random.Generator
) -> Iterator[tuple[str, Grey]]:
    yield from ((sample.label, sample.square()) for sample in samples)
    yield from _phantoms(12, random)
