"""From a recipe and samples to a network, and to a checkpoint with its card."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from covidviz import __version__
from covidviz.datasets.credits import credit_for
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.embeddings import fit_map
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.errors import CovidvizError
from covidviz.models.cards import Card, TrainingData
from covidviz.models.checkpoints import Checkpoint, find_checkpoint, save_checkpoint
from covidviz.models.combiner import Combiner
from covidviz.models.families import INPUT_CHECK, LESION_FINDER, LUNG_FINDER, READING, build_network
from covidviz.models.input_check import CHEST_KINDS, OTHER_KINDS, InputCheck
from covidviz.models.network import Classifier, Network, mixed_precision
from covidviz.models.siamese import Siamese
from covidviz.models.spec import Spec
from covidviz.scans.fingerprints import fingerprint
from covidviz.scans.scan import Grey
from covidviz.training.batches import Batches, Views
from covidviz.training.calibration import calibrate
from covidviz.training.devices import describe_device
from covidviz.training.draws import draw, draw_chances
from covidviz.training.fit_input_check import fit_input_check
from covidviz.training.fit_reading import fit_reading
from covidviz.training.loop import Epoch, fit
from covidviz.training.recipe import Recipe
from covidviz.training.splitting import Splitter
from covidviz.training.starting import Start, start, with_layers_of_start
from covidviz.training.steadying import embedded_pairs, steady_class_head
from covidviz.training.targets import known_share
from covidviz.training.verification import settle_verification

_SEGMENTERS = (LUNG_FINDER, LESION_FINDER)
_MAP_POINTS = 300


@dataclass(frozen=True, eq=False)
class Trained:
    """A network fresh from training, with all that its card will say."""

    network: Network
    recipe: Recipe
    start: Start
    fitted_on: Sequence[Sample]
    validation: dict[str, float]
    extras: dict[str, Tensor]
    sources: Sequence[Checkpoint]  # the models that it continues, learnt from or combines

    def save(self, folder: Path, *, name: str, command: str) -> Checkpoint:
        """Write it as a new checkpoint."""
        card = Card(
            name=name,
            spec=self.network.spec,
            starting_weights=self.start.name,
            data=_describe_data(self.fitted_on, self.sources),
            command=command,
            seed=self.recipe.seed,
            recipe=self.recipe.model_dump(),
            trained_on=describe_device(self.network.device),
            covidviz_version=__version__,
            members={x.name: x.digest for x in self.sources if x.name in self.recipe.members},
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
    stopped: bool = False,
) -> Trained:
    """Fit on `train` and keep the best epoch on `val`. No other split is touched.

    With a `state_file`, the same call after an interruption carries on from the last epoch. If
    the run is already `stopped`, it keeps one of the epochs in that file and trains no more.
    """
    recipe = with_layers_of_start(recipe)
    training, validation = (_usable(samples, recipe, split) for split in ("train", "val"))
    spec = make_spec(recipe, training)
    if recipe.model not in (*_SEGMENTERS, INPUT_CHECK, READING):
        validation = [sample for sample in validation if sample.label in spec.labels]
    if not validation:
        raise CovidvizError("No scans are left for validation. Each class needs two patients.")

    torch.manual_seed(recipe.seed)
    network = build_network(spec).eval()
    started = start(network, recipe)
    others = [find_checkpoint(x, spec.modality) for x in (recipe.teacher, *recipe.members) if x]
    sources = [*started.checkpoints, *others]
    extras = {}
    if isinstance(network, Combiner):
        figures, training = fit_reading(network, recipe, validation), validation
        squares = (inspect_sample(sample, spec.modality).square for sample in training)
        fingerprints = _fingerprints(squares)
    elif isinstance(network, InputCheck):
        figures = fit_input_check(network, recipe, training, validation)
        fingerprints = _fingerprints(sample.square() for sample in training)
    else:
        batches = Batches(training, network.on(device), recipe, training=True, cache=not stopped)
        checks = Batches(validation, network, recipe, training=False, cache=not stopped)
        history = fit(
            network,
            recipe,
            batches,
            checks,
            state_file=state_file,
            on_epoch=on_epoch,
            stopped=stopped,
        )
        figures, seen = history[-1]["val"], batches.seen(len(history))
        training = [batches.views.samples[number] for number in seen.tolist()]
        fingerprints = batches.views.fingerprints[seen]
        if recipe.calibrate and isinstance(network, Classifier):
            figures = figures | {"temperature": calibrate(network, checks)}
        if isinstance(network, Siamese):
            torch.manual_seed(recipe.seed)  # a resumed run then ends alike
            if recipe.steady_draws:
                steady_class_head(network, embedded_pairs(network, training, recipe))
            embeddings, labels = _some_embeddings(network, batches.views, recipe)
            settle_verification(network, embeddings, labels)
            extras = fit_map(embeddings, labels)
    inherited = (source.extra("fingerprints") for source in sources)
    extras["fingerprints"] = torch.cat([fingerprints, *inherited]).unique(dim=0)
    return Trained(network, recipe, started, training, figures, extras, sources)


def _usable(samples: Sequence[Sample], recipe: Recipe, split: str) -> list[Sample]:
    def wanted(sample: Sample) -> bool:
        if recipe.model == LUNG_FINDER:
            return sample.lung_mask is not None and not sample.lungs_only
        if recipe.model == LESION_FINDER:
            return sample.lesion_mask is not None or known_share(sample) is not None
        return recipe.input.view == "lungs" or not sample.lungs_only

    return [sample for sample in samples if sample.split == split and wanted(sample)]


def make_spec(recipe: Recipe, training: Sequence[Sample]) -> Spec:
    """The network that a recipe asks for, with the classes of the training scans."""
    if not training:
        raise CovidvizError(f"The dataset has no training scans that {recipe.model} can use.")
    classes = tuple(sorted({sample.label for sample in training}))
    own = {INPUT_CHECK: CHEST_KINDS + OTHER_KINDS, READING: tuple(recipe.members)}
    labels = (own | dict.fromkeys(_SEGMENTERS, ())).get(recipe.model, classes)
    if labels is classes and len(classes) < 2:
        raise CovidvizError(f"Training needs two classes or more, and found only '{classes[0]}'.")
    unused = "behind_heart" if recipe.modality == "ct" else "fixed_levels"
    return Spec(
        family=recipe.model,
        modality=recipe.modality,
        labels=labels,
        input=recipe.input.model_copy(update={unused: False}),
        clear_label=recipe.clear_label if recipe.clear_label in labels else None,
        batch_norm=recipe.batch_norm,
        presence=recipe.presence,
    )


def _fingerprints(squares: Iterable[Grey]) -> Tensor:
    return torch.from_numpy(np.stack([fingerprint(square) for square in squares]))


@torch.no_grad()
def _some_embeddings(network: Siamese, views: Views, recipe: Recipe) -> tuple[Tensor, Tensor]:
    numbers = draw(draw_chances(views.samples, recipe), _MAP_POINTS).unique()
    splitter = Splitter()
    with mixed_precision(network):
        parts = [splitter.joined(network.embed, views.take(x)[0]).cpu() for x in numbers.split(32)]
    labels = [network.spec.labels.index(views.samples[number].label) for number in numbers]
    return torch.cat(parts), torch.tensor(labels)


def _describe_data(
    samples: Sequence[Sample], sources: Sequence[Checkpoint]
) -> tuple[TrainingData, ...]:
    """A source that reached the weights only through another model is credited, with no scans."""
    inherited = (data for source in sources for data in source.card.data)
    described = {data.source: data.model_copy(update={"scans": {}}) for data in inherited}
    for source in {sample.source for sample in samples}:
        counts = Counter(sample.label for sample in samples if sample.source == source)
        described[source] = TrainingData(
            source=source, scans=dict(sorted(counts.items())), **credit_for(source)._asdict()
        )
    return tuple(described[source] for source in sorted(described))
