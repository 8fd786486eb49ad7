"""How inspected scans reach the network."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from covidviz.datasets.samples import Sample
from covidviz.diagnosis.inspection import inspect_sample
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.hardware import memory_format
from covidviz.models.network import Classifier, Network, mixed_precision
from covidviz.progress import track
from covidviz.scans.fingerprints import fingerprint
from covidviz.training.ahead import Batch, built_ahead
from covidviz.training.augment import augment
from covidviz.training.disk_array import DiskArray
from covidviz.training.draws import draw, draw_chances
from covidviz.training.processing import processed
from covidviz.training.recipe import Augmentation, Recipe
from covidviz.training.splitting import Splitter
from covidviz.training.targets import target_masks, target_values

_PROCESSED_SHARE = 0.4  # of the draws, where there are processed copies
_PROGRESS_CHECKS = 256  # validation scans, where they choose no epoch


class Views:
    """Samples as a network sees an upload, and their targets. On disk, so memory stays flat."""

    def __init__(
        self,
        samples: Sequence[Sample],
        network: Network,
        teacher: str | None = None,
        copies: int = 0,
    ) -> None:
        spec = network.spec
        self.samples, self._device, self._copies = samples, network.device, copies
        teaching = find_checkpoint(teacher, spec.modality) if teacher else None
        self._planes, fingerprints, values = DiskArray(), [], []
        for sample in track(samples, "Preparing scans"):
            inspection = inspect_sample(sample, spec.modality)
            for one in (inspection, *(processed(inspection, copy) for copy in range(copies))):
                view = one.view(spec.input)
                masks = map(view.take, target_masks(network, sample, one))
                self._planes.extend(np.stack([view.unmasked, view.weight, *masks])[None])
            values.append(target_values(network, sample, inspection, teaching))
            fingerprints.append(fingerprint(inspection.square))
        self.values = torch.tensor(values, dtype=torch.float32)
        self.fingerprints = torch.from_numpy(np.stack(fingerprints))

    def take(self, numbers: Tensor, limits: Augmentation | None = None) -> tuple[Tensor, Tensor]:
        """Images and target masks, each (batch, planes, size, size) in 0..1."""
        rows = numbers * (1 + self._copies)
        if limits and self._copies:
            is_processed = torch.rand(len(rows)) < _PROCESSED_SHARE
            rows += is_processed * (1 + torch.randint_like(rows, self._copies))
        planes = self._planes.take(rows, self._device).float() / 255
        if limits:
            planes = augment(planes, limits)
        return planes[:, :1] * planes[:, 1:2], planes[:, 2:]


class Batches:
    """Every epoch's draws, made at the start so that only the scans in them are prepared.

    Validation draws by the same chances as training, so that no large source decides which epoch
    is kept, but has one epoch and changes nothing.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        network: Network,
        recipe: Recipe,
        *,
        training: bool,
        cache: bool = True,
    ) -> None:
        self._network, self._recipe, self._splitter = network, recipe, Splitter()
        self._limits = recipe.augmentation if training else None
        epochs, count = recipe.epochs, recipe.draws or len(samples)
        if not training:
            epochs = 1
            count = len(samples) if recipe.keep == "best" else min(len(samples), _PROGRESS_CHECKS)
        balance = recipe.balance and isinstance(network, Classifier)
        drawn = draw(draw_chances(samples, recipe, balance=balance), epochs * max(2, count))
        used, self._drawn = drawn.view(epochs, -1).unique(return_inverse=True)
        teacher, copies = (recipe.teacher, recipe.processed_copies) if training else (None, 0)
        self.views = Views([samples[x] for x in used.tolist()], network, teacher, copies)
        self._cache = self._cache_frozen() if cache and network.caches_frozen else None

    def __len__(self) -> int:
        return max(1, self._drawn.shape[1] // self._recipe.batch_size)

    def seen(self, epochs: int) -> Tensor:
        """The numbers, in `views`, of the scans that the first `epochs` draw."""
        return self._drawn[:epochs].unique()

    def epoch(self, number: int = 0) -> Iterator[Batch]:
        """The inputs and the targets of one epoch's batches."""
        return built_ahead(self._network, self._epoch(number))

    def _epoch(self, number: int) -> Iterator[Batch]:
        device = self._network.device
        for part in torch.arange(self._drawn.shape[1]).tensor_split(len(self)):
            numbers = self._drawn[number, part]
            values = self.views.values[numbers].to(device)
            if self._cache:
                outputs, rows = self._cache
                inputs = outputs.take(rows[number, part], device).float().permute(0, 3, 1, 2)
                inputs = inputs.contiguous(memory_format=memory_format(device))
            else:
                inputs, masks = self._frozen(numbers)
            if isinstance(self._network, Classifier):
                smoothing = self._recipe.label_smoothing
                yield inputs, values * (1 - smoothing) + smoothing / values.shape[1]
            else:  # a finder's values follow its masks, each as a plane of its own
                planes = values[:, :, None, None].expand(-1, -1, *masks.shape[2:])
                yield inputs, torch.cat([masks, planes], 1)

    @torch.no_grad()
    def _frozen(self, numbers: Tensor) -> tuple[Tensor, Tensor]:
        images, masks = self.views.take(numbers, self._limits)
        with mixed_precision(self._network):
            return self._splitter.joined(self._network.frozen, images), masks

    def _cache_frozen(self) -> tuple[DiskArray, Tensor]:
        """The frozen blocks' outputs, and the row of each draw.

        An output serves up to as many draws of its scan as there are epochs.
        """
        totals, so_far = self._drawn.flatten().bincount().tolist(), Counter[int]()
        keys = []
        for number in self._drawn.flatten().tolist():
            so_far[number] += 1
            keys.append((number, so_far[number] % -(-totals[number] // len(self._drawn))))
        distinct, rows = torch.tensor(keys).unique(dim=0, return_inverse=True)
        # Mixed, as some augmentations borrow from a neighbour in the batch.
        order, outputs = torch.randperm(len(distinct)), DiskArray()
        parts = distinct[order, 0].split(self._recipe.batch_size)
        for part in track(parts, "Running the frozen blocks"):
            outputs.extend(self._frozen(part)[0].permute(0, 2, 3, 1).half().cpu().numpy())
        return outputs, order.argsort()[rows].view_as(self._drawn)
