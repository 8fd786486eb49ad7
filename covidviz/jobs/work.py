"""Carrying out a run's job. The command line and the Train page both end up here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from covidviz.datasets.audit import class_obstacle
from covidviz.datasets.dataset import Dataset, open_dataset
from covidviz.datasets.samples import Sample
from covidviz.diagnosis.inspection import detect_modality
from covidviz.errors import CovidvizError
from covidviz.evaluation.evaluate import observe, write_figures
from covidviz.evaluation.measures import ClassifierMeasure
from covidviz.jobs.resuming import as_begun
from covidviz.jobs.runs import Run
from covidviz.models.checkpoints import Checkpoint, folder_for, free_folder
from covidviz.models.families import CLASSIFIERS, INPUT_CHECK
from covidviz.papers.experiments import run_experiment
from covidviz.training.devices import choose_device
from covidviz.training.loop import Epoch
from covidviz.training.recipe import Recipe
from covidviz.training.train import train


def carry_out(
    run: Run,
    on_epoch: Callable[[list[Epoch]], None] = lambda history: None,
    on_dataset: Callable[[Dataset], None] = lambda dataset: None,
) -> None:
    """`on_dataset` is shown the scans that a training run has chosen, before it trains."""
    job = run.job
    if job.experiment:
        result = run_experiment(job.experiment, job.datasets, job.device, job.command, job.columns)
        run.write("results", result.model_dump())
        return
    assert job.recipe
    recipe, samples = _gather(run, job.recipe, on_dataset)

    def record(history: list[Epoch]) -> None:
        run.write("history", history)
        _write_for_tensorboard(run.folder / "tensorboard", history)
        on_epoch(history)

    if (checkpoint := _already_saved(run, recipe)) is None:
        folder = free_folder(job.name, recipe.modality, job.output)
        device = choose_device(job.device, recipe.model)
        trained = train(recipe, samples, device, state_file=run.state_file, on_epoch=record)
        checkpoint = trained.save(folder, name=job.name, command=job.command)
    run.write("saved", str(checkpoint.folder))
    run.state_file.unlink(missing_ok=True)
    # A recipe that is still being chosen mustn't see `test`: `--output` leaves it to `evaluate`.
    if recipe.model in CLASSIFIERS and job.output is None:
        _test(run, checkpoint, samples)


def _already_saved(run: Run, recipe: Recipe) -> Checkpoint | None:
    """The checkpoint of a run that was interrupted after saving it, even before noting that."""
    if saved := run.read("saved"):
        return Checkpoint(Path(saved))
    job = run.job
    found = Checkpoint(folder_for(job.name, recipe.modality, job.output))
    is_own = run.state_file.is_file() and found.folder.is_dir()
    return found if is_own and found.card.command == job.command else None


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
    if not outcomes.samples:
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
            "seen_in_training": int(outcomes.seen_in_training().sum()),
        },
    )


def _write_for_tensorboard(folder: Path, history: list[Epoch]) -> None:
    if find_spec("tensorboard"):
        from torch.utils.tensorboard import SummaryWriter

        with SummaryWriter(folder) as writer:
            for split, figures in history[-1].items():
                for name, value in figures.items():
                    writer.add_scalar(f"{name}/{split}", value, len(history))
