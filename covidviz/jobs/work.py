"""Carrying out a run's job. The command line and the Train page both end up here."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path

from covidviz import trash
from covidviz.datasets.audit import class_obstacle
from covidviz.datasets.dataset import Dataset, open_dataset
from covidviz.datasets.samples import Sample
from covidviz.datasets.store import stored_folder
from covidviz.diagnosis.inspection import detect_modality
from covidviz.errors import CovidvizError
from covidviz.evaluation.evaluate import observe, write_figures
from covidviz.evaluation.measures import ClassifierMeasure
from covidviz.jobs.holds import names_of_runs
from covidviz.jobs.resuming import as_begun
from covidviz.jobs.runs import Run, runs_folder
from covidviz.models.checkpoints import (
    CARD,
    WEIGHTS,
    Checkpoint,
    folder_for,
    free_folder,
    is_free,
    trained_folder,
)
from covidviz.models.families import CLASSIFIERS, INPUT_CHECK
from covidviz.models.library import numbered
from covidviz.papers.experiments import run_experiment
from covidviz.progress import Stopped, notify
from covidviz.storage import cache_folder, flush_to_disk, patiently, remove_drafts
from covidviz.training.device_check import check_devices
from covidviz.training.devices import choose_device, device_faults
from covidviz.training.loop import Epoch
from covidviz.training.recipe import Recipe
from covidviz.training.train import Trained, train


def carry_out(
    run: Run,
    on_epoch: Callable[[list[Epoch]], None] = lambda history: None,
    on_dataset: Callable[[Dataset], None] = lambda dataset: None,
) -> None:
    """`on_dataset` is shown the scans that a training run has chosen, before it trains."""
    job = run.job
    _tidy_up()
    if job.device == "auto":
        for fault in device_faults(job.recipe.model if job.recipe else ""):
            notify(f"The GPU is passed over. {fault}")
    if job.checks_devices:
        run.write("results", [asdict(check) for check in check_devices()])
    elif job.experiment:
        result = run_experiment(job.experiment, job.datasets, job.device, job.command, job.columns)
        run.write("results", result.model_dump())
    else:
        try:
            _make_model(run, on_epoch, on_dataset, stopped=False)
        except Stopped:  # between the stages, or before a resumed run has reached its epochs
            if not run.has_work:
                raise
            _make_model(run, on_epoch, lambda dataset: None, stopped=True)


def _tidy_up() -> None:
    """Remove what killed processes left, and what was deleted long enough ago."""
    parents = (runs_folder(), trained_folder(), stored_folder(), cache_folder())
    for parent in parents:
        trash.purge_expired(parent)
        for folder in (parent, *parent.glob("[!.]*/")):
            remove_drafts(folder)


def _make_model(
    run: Run,
    on_epoch: Callable[[list[Epoch]], None],
    on_dataset: Callable[[Dataset], None],
    *,
    stopped: bool,
) -> None:
    job = run.job
    assert job.recipe
    checkpoint = _already_saved(run)
    recipe, samples = _gather(run, job.recipe, on_dataset)

    def record(history: list[Epoch]) -> None:
        with suppress(PermissionError):  # a watcher that holds the file must not end the run
            run.write("history", history)
        _write_for_tensorboard(run.folder / "tensorboard", history)
        on_epoch(history)

    if checkpoint is None:
        if not run.has_work:  # so nothing is lost by refusing
            free_folder(job.name, recipe.modality, job.output)
        device = choose_device(job.device, recipe.model)
        trained = train(
            recipe, samples, device, state_file=run.state_file, on_epoch=record, stopped=stopped
        )
        checkpoint = _save(run, trained)
    for name in (CARD, WEIGHTS):  # before the only other copy goes
        flush_to_disk(checkpoint.folder / name)
    patiently(lambda: run.state_file.unlink(missing_ok=True))
    # A recipe that is still being chosen mustn't see `test`: `--output` leaves it to `evaluate`.
    if recipe.model in CLASSIFIERS and job.output is None:
        _test(run, checkpoint, samples)


def _save(run: Run, trained: Trained) -> Checkpoint:
    job, modality = run.job, trained.recipe.modality
    held = names_of_runs() - {job.name.casefold()}
    name = numbered(
        job.name, lambda x: is_free(x, modality, job.output) and x.casefold() not in held
    )
    if name != job.name:
        notify(f"Another model has taken the name '{job.name}', so this one is '{name}'.")
    folder = folder_for(name, modality, job.output)
    run.write("saving", str(folder))
    checkpoint = trained.save(folder, name=name, command=job.command)
    run.write("saved", str(folder))
    return checkpoint


def _already_saved(run: Run) -> Checkpoint | None:
    """The checkpoint of a run that was interrupted after saving it, even before noting that."""
    if not (folder := run.read("saved") or run.read("saving")):
        return None
    found = Checkpoint(Path(folder))
    is_own = found.folder.is_dir() and found.card.command == run.job.command
    run.write("saved", folder if is_own else None)
    return found if is_own else None


def _gather(
    run: Run, recipe: Recipe, on_dataset: Callable[[Dataset], None]
) -> tuple[Recipe, list[Sample]]:
    datasets = run.job.datasets
    if recipe.model == INPUT_CHECK:  # its classes are the modalities: X-rays first, and then CT
        films, slices = open_dataset(datasets[:1]), open_dataset(datasets[1:] or datasets)
        parts = {"cxr": films, "ct": slices.select(leave_out=recipe.leave_out)}
        return recipe, [replace(s, label=x) for x, part in parts.items() for s in part.samples]
    dataset = open_dataset(datasets, columns=run.job.columns)
    dataset = as_begun(run, dataset.select(leave_out=recipe.leave_out, merge=recipe.merge))
    on_dataset(dataset)
    samples = dataset.samples
    seen = [sample for sample in samples if recipe.input.view == "lungs" or not sample.lungs_only]
    if recipe.model in CLASSIFIERS and (obstacle := class_obstacle(seen)):
        raise CovidvizError(obstacle)
    modality = recipe.modality or detect_modality(samples)
    return recipe.model_copy(update={"modality": modality}), samples


def _test(run: Run, checkpoint: Checkpoint, samples: Sequence[Sample]) -> None:
    spec = checkpoint.card.spec
    held_out = [s for s in samples if s.split == "test"]
    (outcomes,) = observe([ClassifierMeasure(checkpoint)], held_out, spec.modality)
    left_out, outcomes = int(outcomes.seen.sum()), outcomes.new()
    if not outcomes.samples:
        if left_out:
            notify("Its starting weights were trained on every test scan, so none can measure it.")
        return
    write_figures(checkpoint, outcomes.figures(), {})
    measured = checkpoint.card.headline("test")
    run.write(
        "results",
        {
            "labels": spec.labels,
            "measured": measured and measured.model_dump(),
            "paths": [str(sample.path) for sample in outcomes.samples],
            "truth": [sample.label for sample in outcomes.samples],
            "probabilities": outcomes.notes.round(5).tolist(),
            "left_out_as_seen": left_out,
        },
    )


def _write_for_tensorboard(folder: Path, history: list[Epoch]) -> None:
    if find_spec("tensorboard"):
        from torch.utils.tensorboard import SummaryWriter

        with SummaryWriter(folder) as writer:
            for split, figures in history[-1].items():
                for name, value in figures.items():
                    writer.add_scalar(f"{name}/{split}", value, len(history))
