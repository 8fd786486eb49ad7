"""From a recipe and samples to a network, and to a checkpoint with its card."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from covidviz import __version__
from covidviz.datasets.credits import credit_for
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.embeddings import fit_map
from covidviz.errors import CovidvizError
from covidviz.models.cards import Card, TrainingData
from covidviz.models.checkpoints import Checkpoint, find_checkpoint, save_checkpoint
from covidviz.models.combiner import Combiner
from covidviz.models.families import INPUT_CHECK, LESION_FINDER, LUNG_FINDER, READING, build_network
from covidviz.models.input_check import CHEST_KINDS, OTHER_KINDS, InputCheck
from covidviz.models.network import Classifier, Network
from covidviz.models.siamese import Siamese
from covidviz.models.spec import Spec
from covidviz.progress import track
from covidviz.scans.fingerprints import fingerprint
from covidviz.training.batches import Batches, draw, draw_chances
from covidviz.training.calibration import calibrate
from covidviz.training.devices import describe_device
from covidviz.training.fit_input_check import fit_input_check
from covidviz.training.fit_reading import fit_reading
from covidviz.training.loop import Epoch, fit, mixed_precision
from covidviz.training.prepared import PreparedSamples
from covidviz.training.recipe import Recipe

_SEGMENTERS = (LUNG_FINDER, LESION_FINDER)
_MAP_POINTS = 400


@dataclass(frozen=True, eq=False)
class Trained:
    network: Network
    recipe: Recipe
    starting_weights: str
    device: torch.device
    fitted_on: Sequence[Sample]
    validation: dict[str, float]
    extras: dict[str, Tensor]

    def save(self, folder: Path, *, name: str, command: str) -> Checkpoint:
        card = Card(
            name=name,
            spec=self.network.spec,
            starting_weights=self.starting_weights,
            data=_describe_data(self.fitted_on),
            command=command,
            seed=self.recipe.seed,
            recipe=self.recipe.model_dump(),
            trained_on=describe_device(self.device),
            covidviz_version=__version__,
            validation={figure: round(float(x), 4) for figure, x in self.validation.items()},
        )
        return save_checkpoint(folder, card, self.network, self.extras)


def train(
    recipe: Recipe,
    samples: Sequence[Sample],
    device: torch.device,
    *,
    state_file: Path | None = None,
    on_epoch: Callable[[list[Epoch]], None] = lambda history: None,
) -> Trained:
    """Fit on `train` and keep the best epoch on `val`. No other split is touched.

    With a `state_file`, the same call after an interruption carries on from the last epoch.
    """
    training, validation = (_usable(samples, recipe, split) for split in ("train", "val"))
    spec = make_spec(recipe, training)
    if recipe.model not in (*_SEGMENTERS, INPUT_CHECK, READING):
        validation = [sample for sample in validation if sample.label in spec.labels]
    if not validation:
        raise CovidvizError("No scans are left for validation. Each class needs two patients.")

    torch.manual_seed(recipe.seed)
    network = build_network(spec).eval()
    starting_weights, inherited = _start(network, recipe)
    if isinstance(network, Combiner):
        figures, training = fit_reading(network, recipe, validation), validation
        inherited = [find_checkpoint(x, spec.modality).extra("fingerprints") for x in spec.labels]
        extras = {"fingerprints": _fingerprints(training)}
    elif isinstance(network, InputCheck):
        figures = fit_input_check(network, recipe, training, validation)
        extras = {"fingerprints": _fingerprints(training)}
    else:
        prepared = PreparedSamples(training, spec)
        with mixed_precision(network.to(device)):
            batches = Batches(prepared, network, recipe, training=True)
            checks = Batches(PreparedSamples(validation, spec), network, recipe, training=False)
        figures = fit(network, recipe, batches, checks, state_file=state_file, on_epoch=on_epoch)
        if recipe.calibrate and isinstance(network, Classifier):
            figures = figures | {"temperature": calibrate(network, checks)}
        extras = {"fingerprints": prepared.fingerprints}
        if isinstance(network, Siamese):
            extras |= embedding_map(network, prepared, recipe)
    if recipe.teacher:
        inherited.append(find_checkpoint(recipe.teacher, spec.modality).extra("fingerprints"))
    extras["fingerprints"] = torch.cat([extras["fingerprints"], *inherited]).unique(dim=0)
    return Trained(network, recipe, starting_weights, device, training, figures, extras)


def _usable(samples: Sequence[Sample], recipe: Recipe, split: str) -> list[Sample]:
    def wanted(sample: Sample) -> bool:
        if recipe.model in _SEGMENTERS:
            # A slice with a lung mask and no lesion mask was looked at and found clear.
            return sample.lung_mask is not None and not sample.lungs_only
        return recipe.input.view == "lungs" or not sample.lungs_only

    return [sample for sample in samples if sample.split == split and wanted(sample)]


def make_spec(recipe: Recipe, training: Sequence[Sample]) -> Spec:
    if not training:
        raise CovidvizError(f"The dataset has no training scans that {recipe.model} can use.")
    classes = tuple(sorted({sample.label for sample in training}))
    own = {INPUT_CHECK: CHEST_KINDS + OTHER_KINDS, READING: tuple(recipe.members)}
    labels = (own | dict.fromkeys(_SEGMENTERS, ())).get(recipe.model, classes)
    if labels is classes and len(classes) < 2:
        raise CovidvizError(f"Training needs two classes or more, and found only '{classes[0]}'.")
    return Spec(
        family=recipe.model,
        modality=recipe.modality,
        labels=labels,
        input=recipe.input,
        clear_label=recipe.clear_label if recipe.clear_label in labels else None,
        batch_norm=recipe.batch_norm,
    )


def _start(network: Network, recipe: Recipe) -> tuple[str, list[Tensor]]:
    """Load the starting weights. Returns their name and the scans that they have seen."""
    if recipe.start == "none":
        return "random", []
    network.freeze(recipe.frozen_blocks)
    if recipe.start == "imagenet":
        return network.load_imagenet(), []
    shipped = find_checkpoint(recipe.model, recipe.modality)
    if shipped.card.spec.batch_norm != recipe.batch_norm:
        raise CovidvizError("The shipped weights differ from this recipe in batch_norm.")
    state = shipped.network(Network).state_dict()
    if shipped.card.spec.labels != network.spec.labels:
        last = next(name for name, x in network.named_modules() if x is network.class_layer())
        state = {name: x for name, x in state.items() if not name.startswith(f"{last}.")}
    network.load_state_dict(state, strict=False)
    return f"covidviz {shipped.folder.name}", [shipped.extra("fingerprints")]


def _fingerprints(samples: Sequence[Sample]) -> Tensor:
    marks = [fingerprint(sample.square()) for sample in track(samples, "Fingerprinting")]
    return torch.from_numpy(np.stack(marks))


@torch.no_grad()
def embedding_map(network: Siamese, prepared: PreparedSamples, recipe: Recipe) -> dict[str, Tensor]:
    numbers = draw(draw_chances(prepared.samples, recipe), _MAP_POINTS).unique()
    device = next(network.parameters()).device
    with mixed_precision(network):
        parts = [network.embed(prepared.images(part, device)).cpu() for part in numbers.split(32)]
    labels = [network.spec.labels.index(prepared.samples[number].label) for number in numbers]
    return fit_map(torch.cat(parts), torch.tensor(labels))


def _describe_data(samples: Sequence[Sample]) -> tuple[TrainingData, ...]:
    return tuple(
        TrainingData(
            source=source,
            scans=dict(sorted(Counter(s.label for s in samples if s.source == source).items())),
            **credit_for(source)._asdict(),
        )
        for source in sorted({sample.source for sample in samples})
    )
