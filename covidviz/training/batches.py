"""Which scans an epoch draws, and how they reach the network."""

from collections import Counter
from collections.abc import Iterator, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from covidviz.datasets.samples import Sample
from covidviz.diagnosis.samples import cached_answer, inspect_sample
from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.network import Classifier, Network
from covidviz.models.spec import Spec
from covidviz.progress import track
from covidviz.training.augment import augment
from covidviz.training.disk_array import DiskArray
from covidviz.training.prepared import PreparedSamples, as_input
from covidviz.training.recipe import Augmentation, Recipe


def draw_chances(samples: Sequence[Sample], recipe: Recipe) -> Tensor:
    """Each sample's chance of being drawn: classes even, and sources within a class evened out.

    With a two-stage head it is the first stage that matters, so the clear label has its own share.
    """
    sizes = Counter((sample.label, sample.source) for sample in samples)
    totals: Counter[str] = Counter()
    for (label, _), size in sizes.items():
        totals[label] += size**recipe.source_power
    clear = (len(totals) - 1) * recipe.clear_share / (1 - recipe.clear_share) or 1
    shares = {label: clear if label == recipe.clear_label else 1 for label in totals}
    chances = torch.tensor(
        [
            shares[s.label]
            * sizes[s.label, s.source] ** (recipe.source_power - 1)
            / totals[s.label]
            for s in samples
        ],
        dtype=torch.float64,
    )
    return chances / chances.sum()


def draw(chances: Tensor, count: int) -> Tensor:
    """`count` sample numbers in random order, each as near to its expected number as can be."""
    order = torch.randperm(len(chances))
    marks = (torch.arange(count) + torch.rand(1, dtype=torch.float64)) / count
    drawn = torch.searchsorted(chances[order].cumsum(0), marks).clamp_max(len(chances) - 1)
    return order[drawn][torch.randperm(count)]


def _class_targets(samples: Sequence[Sample], spec: Spec, recipe: Recipe, taught: bool) -> Tensor:
    """(samples, classes). A teacher softens the labels that it doubts, as many are noisy."""
    classes = len(spec.labels)
    targets = F.one_hot(torch.tensor([spec.labels.index(s.label) for s in samples]), classes)
    if taught and recipe.teacher:
        teacher = find_checkpoint(recipe.teacher, spec.modality)
        if teacher.card.spec.labels != spec.labels:
            raise CovidvizError(f"The teacher {recipe.teacher} knows other classes than these.")
        with torch.autocast("cpu", enabled=False):
            answers = [
                [*cached_answer(teacher, inspect_sample(s, spec.modality)).probabilities.values()]
                for s in track(samples, "Asking the teacher")
            ]
        targets = (targets + torch.tensor(answers)) / 2
    return targets * (1 - recipe.label_smoothing) + recipe.label_smoothing / classes


class Batches:
    """An epoch's inputs and targets, each time that it is iterated.

    Validation draws by the same chances as training, so that no large source decides which epoch
    is kept, but draws once and changes nothing.
    """

    def __init__(
        self, prepared: PreparedSamples, network: Network, recipe: Recipe, *, training: bool
    ) -> None:
        self._prepared, self._network, self._recipe = prepared, network, recipe
        self._training = training
        self._device = next(network.parameters()).device
        samples = prepared.samples
        self._classify = isinstance(network, Classifier)
        if self._classify:
            self._targets = _class_targets(samples, network.spec, recipe, taught=training)
        if self._classify and recipe.balance:
            self._chances = draw_chances(samples, recipe)
        else:
            self._chances = torch.full((len(samples),), 1 / len(samples), dtype=torch.float64)
        self._drawn = draw(self._chances, (training and recipe.draws) or max(2, len(samples)))
        is_frozen = any(not parameter.requires_grad for parameter in network.parameters())
        self._cache = self._cache_frozen() if is_frozen else None

    def __len__(self) -> int:
        return max(1, len(self._drawn) // self._recipe.batch_size)

    def _cache_frozen(self) -> DiskArray:
        """Run the frozen blocks on one epoch's draws. Every epoch then reuses their output."""
        cache = DiskArray()
        for part in track(self._drawn.tensor_split(len(self)), "Running the frozen blocks"):
            cache.extend(self._fresh(part)[0].permute(0, 2, 3, 1).half().cpu().numpy())
        return cache

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        count = len(self._drawn)
        if self._training and self._cache is None:
            self._drawn = draw(self._chances, count)
        order = torch.randperm(count) if self._training else torch.arange(count)
        for part in order.tensor_split(len(self)):
            if self._cache is None:
                yield self._fresh(self._drawn[part])
            else:
                cached = self._cache.take(part, self._device)
                targets = self._targets[self._drawn[part]].to(self._device)
                yield cached.float().permute(0, 3, 1, 2), targets

    @torch.no_grad()
    def _fresh(self, numbers: Tensor) -> tuple[Tensor, Tensor]:
        limits = self._recipe.augmentation if self._training else Augmentation()
        with torch.autocast(self._device.type, enabled=False):  # 8 bits can't place a pixel
            planes = augment(self._prepared.planes(numbers, self._device), limits)
        inputs = self._network.frozen(as_input(planes))
        return inputs, self._targets[numbers].to(self._device) if self._classify else planes[:, 2:]
