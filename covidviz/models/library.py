"""Renaming, exporting, importing and deleting the user's own models."""

import io
import itertools
import shutil
import tempfile
import zipfile
from pathlib import Path, PurePosixPath

import torch

from covidviz import settings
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

_MAX_FILE_BYTES = 200 * 10**6


def _check_own(checkpoint: Checkpoint) -> None:
    if checkpoint.folder.parent != trained_folder():
        raise CovidvizError("A shipped model can't be changed.")


def rename(checkpoint: Checkpoint, name: str) -> Checkpoint:
    _check_own(checkpoint)
    card = checkpoint.card
    renamed = Checkpoint(checkpoint.folder.rename(free_folder(name, card.spec.modality)))
    renamed.rewrite_card(card.model_copy(update={"name": name}))
    return renamed


def delete(checkpoint: Checkpoint) -> None:
    _check_own(checkpoint)
    shutil.rmtree(checkpoint.folder)


def export_zip(checkpoint: Checkpoint) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in (CARD, WEIGHTS):
            archive.write(checkpoint.folder / name, f"{checkpoint.folder.name}/{name}")
    return content.getvalue()


def import_zip(file: File) -> Checkpoint:
    """Only JSON and tensors are read from it, so it can't run code. A name in use gets a number."""
    if file.format() != "zip":
        raise CovidvizError(f"{file.name} is not a zip. Bring the one that Download gave.")
    members = {PurePosixPath(member.name).name: member for member in zip_members(file)}
    if not {CARD, WEIGHTS} <= members.keys():
        raise CovidvizError(f"{file.name} is no covidviz model: it needs {CARD} and {WEIGHTS}.")
    settings.home().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.home(), prefix=".") as scratch:
        trial = Checkpoint(Path(scratch) / "upload")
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
        card = trial.card
        for number in itertools.count(1):
            name = card.name if number == 1 else f"{card.name[:70]}-{number}"
            if is_free(name, card.spec.modality):
                break
        trial.rewrite_card(card.model_copy(update={"name": name}))
        trained_folder().mkdir(exist_ok=True)
        return Checkpoint(trial.folder.rename(free_folder(name, card.spec.modality)))


@torch.inference_mode()
def _check_works(checkpoint: Checkpoint) -> None:
    spec = checkpoint.card.spec
    if spec.modality is None or len({*spec.labels}) < max(2, len(spec.labels)):
        raise CovidvizError("Its card names no modality or no classes.")
    answer = checkpoint.network(Classifier)(torch.rand(1, 1, spec.input.size, spec.input.size))
    if not answer.isfinite().all() or checkpoint.extra("fingerprints").shape[1:] != (32,):
        raise CovidvizError("Its weights are damaged.")
