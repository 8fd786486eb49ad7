"""Renaming, exporting, importing, deleting and restoring the user's own models."""

import io
import itertools
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath

import torch

from covidviz import trash
from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import (
    CARD,
    WEIGHTS,
    Checkpoint,
    free_folder,
    is_free,
    trained_folder,
)
from covidviz.models.network import Classifier
from covidviz.scans.files import File, decoding, zip_members
from covidviz.storage import move, scratch_folder

_MAX_FILE_BYTES = 200 * 10**6


def numbered(wish: str, is_usable: Callable[[str], bool]) -> str:
    """`wish`, or else the first of `wish`-2, `wish`-3 and so on that can be used."""
    others = (f"{wish[:70]}-{number}" for number in itertools.count(2))
    return next(filter(is_usable, itertools.chain([wish], others)))


def _check_own(checkpoint: Checkpoint) -> None:
    if checkpoint.folder.parent != trained_folder():
        raise CovidvizError("A shipped model can't be changed.")


def rename(checkpoint: Checkpoint, name: str) -> Checkpoint:
    """Give one of the user's own models another name, which must be free."""
    _check_own(checkpoint)
    return _shelve(checkpoint, name)


def _shelve(checkpoint: Checkpoint, name: str) -> Checkpoint:
    card = checkpoint.card
    moved = Checkpoint(move(checkpoint.folder, free_folder(name, card.spec.modality)))
    moved.rewrite_card(card.model_copy(update={"name": name}))
    return moved


def _admit(checkpoint: Checkpoint, wish: str, reserved: Collection[str]) -> Checkpoint:
    modality = checkpoint.card.spec.modality
    name = numbered(wish, lambda x: is_free(x, modality) and x.casefold() not in reserved)
    return _shelve(checkpoint, name)


def delete(checkpoint: Checkpoint) -> None:
    """For some days, `restore` can bring it back."""
    _check_own(checkpoint)
    trash.discard(checkpoint.folder)


def restore(deleted: Path, reserved: Collection[str] = ()) -> Checkpoint:
    """One of `trash.discarded`. A name that is in use by now, or `reserved`, gets a number."""
    checkpoint = Checkpoint(deleted)
    if (trained_folder() / deleted.name).exists() or checkpoint.name.casefold() in reserved:
        return _admit(checkpoint, checkpoint.name, reserved)
    return Checkpoint(trash.restore(deleted))


def export_zip(checkpoint: Checkpoint) -> bytes:
    """Its card and its weights, as `import_zip` takes them."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in (CARD, WEIGHTS):
            archive.write(checkpoint.folder / name, f"{checkpoint.folder.name}/{name}")
    return content.getvalue()


def import_zip(file: File, reserved: Collection[str] = ()) -> Checkpoint:
    """Only JSON and tensors are read from it, so it can't run code. A name in use gets a number."""
    if file.format() != "zip":
        raise CovidvizError(f"{file.name} is not a zip. Bring the one that Download gave.")
    members = {PurePosixPath(member.name).name: member for member in zip_members(file)}
    if not {CARD, WEIGHTS} <= members.keys():
        raise CovidvizError(f"{file.name} is no covidviz model: it needs {CARD} and {WEIGHTS}.")
    with scratch_folder(trained_folder()) as scratch:
        trial = Checkpoint(scratch / "upload")
        trial.folder.mkdir()
        for name in (CARD, WEIGHTS):
            with decoding("zip"), members[name].open() as stream:
                content = stream.read(_MAX_FILE_BYTES + 1)
            if len(content) > _MAX_FILE_BYTES:
                raise CovidvizError(f"{file.name} is far larger than any covidviz model.")
            (trial.folder / name).write_bytes(content)
        try:
            _check_works(trial)
        except CovidvizError as error:
            raise CovidvizError(f"{file.name} can't be imported. {error}") from error
        return _admit(trial, trial.card.name, reserved)


@torch.inference_mode()
def _check_works(checkpoint: Checkpoint) -> None:
    spec = checkpoint.card.spec
    if spec.modality is None or len({*spec.labels}) < max(2, len(spec.labels)):
        raise CovidvizError("Its card names no modality or no classes.")
    answer = checkpoint.network(Classifier)(torch.rand(1, 1, spec.input.size, spec.input.size))
    if not answer.isfinite().all() or checkpoint.extra("fingerprints").shape[1:] != (32,):
        raise CovidvizError("Its weights are damaged.")
