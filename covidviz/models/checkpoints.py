"""A checkpoint is a folder `<modality>-<name>` with `card.json` and `weights.safetensors`."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor

from covidviz import settings
from covidviz.errors import CovidvizError
from covidviz.models.cards import Card
from covidviz.models.eight_bits import load_for_prediction
from covidviz.models.families import CLASSIFIERS, FAMILIES, INPUT_CHECK, family_named
from covidviz.models.network import Network
from covidviz.models.weights import is_sound, pack, unpack
from covidviz.scans.scan import MODALITY_NAMES, Modality
from covidviz.speed import keep_freed_memory
from covidviz.storage import new_folder, write_atomically

CARD, WEIGHTS = "card.json", "weights.safetensors"
_EXTRA = "extra."  # tensors kept with the weights, such as the training scans' fingerprints


def shipped_folder() -> Path:
    """Where the models that come with covidviz lie."""
    return settings.app_folder() / "checkpoints"


def trained_folder() -> Path:
    """Where the user's own models lie."""
    return settings.home() / "checkpoints"


def folder_name(name: str, modality: Modality | None) -> str:
    """The name of a model's folder. A name that isn't safe as one is refused."""
    if not re.fullmatch(r"\w[\w .-]{0,79}", name):
        raise CovidvizError(
            f"'{name}' can't name a model. Use up to 80 letters, digits, spaces, dots and dashes."
        )
    return f"{modality}-{name}" if modality else name


@dataclass(frozen=True)
class Checkpoint:
    """A stored model. Its files are read when they are first needed."""

    folder: Path

    @property
    def name(self) -> str:
        """As `--model` takes it."""
        return re.sub(f"^({'|'.join(MODALITY_NAMES)})-", "", self.folder.name)

    @cached_property
    def card(self) -> Card:
        """Read once, and shared: don't change it."""
        try:
            return _parse_card((self.folder / CARD).read_bytes())
        except (OSError, ValidationError) as error:
            raise CovidvizError(
                f"The card of {self.folder.name} is damaged, or from a newer covidviz."
            ) from error

    @property
    def stamp(self) -> str:
        """Changes when the weights' file does, and is far quicker to get than `digest`."""
        with self._reading_weights():
            status = (self.folder / WEIGHTS).stat()
        return f"{self.folder.name}-{status.st_size}-{status.st_mtime_ns}"

    @property
    def digest(self) -> str:
        """The start of the weights' SHA-256, which names their version."""
        return _sha256(self.folder / WEIGHTS, self.stamp)[:8]

    def network[Kind: Network](self, kind: type[Kind]) -> Kind:
        """The stored network, ready to predict. It is loaded once and shared: don't change it."""
        with self._reading_weights():
            network = _load_network(self, self.stamp)
        if not isinstance(network, kind):
            raise CovidvizError(f"{self.card.name} is not a {kind.__name__.lower()}.")
        return network

    def weights(self) -> dict[str, Tensor]:
        """In 32 bits, to train on from."""
        with self._reading_weights():
            return unpack(_packed_weights(self))

    def extra(self, name: str) -> Tensor:
        """A tensor that is kept beside the weights, such as "fingerprints"."""
        with self._reading_weights(), safe_open(self.folder / WEIGHTS, "pt") as stored:
            return stored.get_tensor(_EXTRA + name).clone()  # Windows moves no mapped file

    @contextmanager
    def _reading_weights(self) -> Iterator[None]:
        try:
            yield
        except (OSError, SafetensorError, RuntimeError) as error:
            raise CovidvizError(f"The weights of {self.folder.name} are damaged.") from error

    def rewrite_card(self, card: Card) -> None:
        """Replace the card, whole or not at all."""
        write_atomically(self.folder / CARD, _card_bytes(card))
        self.__dict__.pop("card", None)


@lru_cache(maxsize=64)
def _parse_card(content: bytes) -> Card:
    return Card.model_validate_json(content)


@lru_cache(maxsize=64)
def _sha256(path: Path, stamp: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=32)
@torch.inference_mode(False)  # whoever asks first, heat maps need gradients through it later
def _load_network(checkpoint: Checkpoint, stamp: str) -> Network:
    keep_freed_memory()
    spec = checkpoint.card.spec
    with torch.device("meta"):  # drawing random weights would take longer than loading these
        network = family_named(spec.family).network(spec)
    load_for_prediction(network, _packed_weights(checkpoint))
    return network.on(torch.device("cpu")).eval()


def _packed_weights(checkpoint: Checkpoint) -> dict[str, Tensor]:
    path = checkpoint.folder / WEIGHTS
    stored = load(path.read_bytes())  # Windows moves no mapped file
    state = {key: x for key, x in stored.items() if not key.startswith(_EXTRA)}
    promised = checkpoint.card.weights_sha256
    if not (promised == _sha256(path, checkpoint.stamp) if promised else is_sound(state)):
        raise RuntimeError("These are not the weights that were saved")
    return state


def find_checkpoint(name: str, modality: Modality | None) -> Checkpoint:
    """A shipped model, or else one that the user trained."""
    for parent in (shipped_folder(), trained_folder()):
        folder = parent / folder_name(name, None if name == INPUT_CHECK else modality)
        if folder.is_dir():
            return Checkpoint(folder)
    purpose = f" for {MODALITY_NAMES[modality]}" if modality else ""
    raise CovidvizError(f"There is no model named '{name}'{purpose}.")


def trained_checkpoints(modality: Modality | None = None) -> list[Checkpoint]:
    """The user's own models, of one modality or of both."""
    prefixes = [modality] if modality else MODALITY_NAMES
    folders = (folder for prefix in prefixes for folder in trained_folder().glob(f"{prefix}-*/"))
    return [x for x in map(Checkpoint, sorted(folders)) if x.name not in FAMILIES]


def check_known(name: str) -> None:
    """Refuse a name that is neither a shipped classifier's nor one of the user's."""
    names = [*CLASSIFIERS, *(checkpoint.name for checkpoint in trained_checkpoints())]
    if name not in names:
        raise CovidvizError(f"There is no model named '{name}'. Choose from {', '.join(names)}.")


def folder_for(name: str, modality: Modality | None, parent: Path | None = None) -> Path:
    """Where a new checkpoint goes: in `parent`, or else among the user's own."""
    return (parent or trained_folder()) / folder_name(name, modality)


def is_free(name: str, modality: Modality | None, parent: Path | None = None) -> bool:
    """A new checkpoint may neither replace another nor pass for a shipped one."""
    taken = folder_for(name, modality, parent).exists()
    return not taken and (parent is not None or name.casefold() not in FAMILIES)


def free_folder(name: str, modality: Modality | None, parent: Path | None = None) -> Path:
    """As `folder_for`, but a name that isn't free is refused."""
    if not is_free(name, modality, parent):
        raise CovidvizError(f"There is already a model named '{name}'. Choose another name.")
    return folder_for(name, modality, parent)


def save_checkpoint(
    folder: Path, card: Card, network: Network, extras: dict[str, Tensor]
) -> Checkpoint:
    """Write a new checkpoint. It appears whole or not at all."""
    if type(network) is not FAMILIES[card.spec.family].network:
        raise CovidvizError("A model from a lab or an experiment can't be saved.")
    tensors = pack(network.state_dict())
    tensors |= {_EXTRA + name: tensor.contiguous() for name, tensor in extras.items()}
    content = save(tensors)
    card = card.model_copy(update={"weights_sha256": hashlib.sha256(content).hexdigest()})
    with new_folder(folder) as draft:
        (draft / WEIGHTS).write_bytes(content)
        (draft / CARD).write_bytes(_card_bytes(card))
    return Checkpoint(folder)


def _card_bytes(card: Card) -> bytes:
    return (card.model_dump_json(indent=1) + "\n").encode()
