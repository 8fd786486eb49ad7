import errno
import shlex
import shutil
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from covidviz.cli import main
from covidviz.datasets.dataset import open_dataset
from covidviz.jobs.claims import claimed
from covidviz.jobs.runs import Run, all_runs
from covidviz.jobs.work import carry_out
from covidviz.jobs.worker import launch
from covidviz.models.checkpoints import find_checkpoint, trained_checkpoints
from covidviz.models.network import Network
from tests.jobs.small_runs import interrupted, request, resumed


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def kill(run):
    for process in psutil.Process().children():
        if process.status() != psutil.STATUS_ZOMBIE and str(run.folder) in process.cmdline():
            process.kill()


def test_runs_queue_and_a_killed_one_resumes_and_stops(phantoms):
    long, short = (Run.create(request(phantoms, *x).job()) for x in (("long", 9999), ("short", 1)))
    try:
        launch(long)
        launch(short)
        wait_until(lambda: len(long.read("history") or []) >= 2)
        assert (long.status.state, short.status.state) == ("running", "queued")

        kill(long)
        wait_until(lambda: short.status.state == "finished")
        before = long.read("history")
        assert long.status.state == "interrupted"

        launch(long)
        wait_until(lambda: len(long.read("history")) > len(before) + 1)
        long.stop()
        wait_until(lambda: long.status.state == "stopped")
    finally:
        kill(long)
        kill(short)
    history = long.read("history")
    assert history[: len(before)] == before
    best = min(epoch["val"]["class_loss"] for epoch in history)
    assert find_checkpoint("long", "cxr").card.validation["class_loss"] == pytest.approx(
        best, abs=1e-4
    )
    assert find_checkpoint("short", "cxr").network(Network)


@pytest.mark.parametrize(
    "failing",
    ["state.safetensors", "history", "weights.safetensors", "card.json", "saved", "results"],
)
def test_a_full_disk_damages_nothing_and_the_run_resumes(phantoms, monkeypatch, failing):
    write = Path.write_bytes

    def half_written(path, content):
        if failing in path.name:
            write(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    run = Run.create(request(phantoms, "mine", 2).job())
    with monkeypatch.context() as patch, pytest.raises(OSError), claimed(run):
        patch.setattr(Path, "write_bytes", half_written)
        carry_out(run)
    assert run.status.state == "failed" and "No space left" in run.status.message
    assert all(checkpoint.network(Network) for checkpoint in trained_checkpoints())
    with claimed(run):
        carry_out(run)
    assert run.status.state == "finished" and run.read("results")
    assert [checkpoint.name for checkpoint in trained_checkpoints()] == ["mine"]


def test_the_command_that_the_page_shows_runs_the_same_job(phantoms):
    wanted = request(phantoms, "my model", 1)
    wanted.changes.update(merge={"covid": "it's; $odd"}, class_weight=0.2)
    assert main(shlex.split(wanted.command())[1:]) == 0
    (run,) = all_runs()
    assert run.job.recipe == wanted.job().recipe
    card = find_checkpoint("my model", "cxr").card
    assert (
        card.spec.labels == ("it's; $odd", "normal") and str(phantoms) not in card.model_dump_json()
    )


def test_a_run_keeps_its_split_when_the_dataset_changes(phantoms, tmp_path):
    folder = shutil.copytree(phantoms, tmp_path / "films")
    manifest = folder / "manifest.csv"
    header, *rows = manifest.read_text().splitlines()
    manifest.write_text("\n".join([header, *rows[8:]]))
    begun = open_dataset([folder]).samples
    run = interrupted(folder)

    manifest.write_text("\n".join([header, *rows]))
    trained, swapped = (next(s for s in begun if s.split == x) for x in ("train", "test"))
    shutil.copyfile(trained.path, swapped.path)
    assert {*begun} - {*open_dataset([folder]).samples} > {swapped}  # it would now split otherwise
    epochs, dataset = resumed(run)
    assert epochs == [2] and "keeps its split" in dataset.notes[-1]
    assert dataset.samples == [sample for sample in begun if sample != swapped]
    assert run.read("results")["paths"] == [
        str(s.path) for s in dataset.samples if s.split == "test"
    ]


def test_a_run_starts_over_when_its_classes_have_changed(phantoms, tmp_path):
    folder = shutil.copytree(phantoms, tmp_path / "films")
    run, manifest = interrupted(folder), folder / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("covid", "opacity"))
    epochs, dataset = resumed(run)
    assert epochs == [1, 2] and "starts over" in run.read("notice") == dataset.notes[-1]


def test_chosen_columns_reach_the_run_and_its_command(phantoms, tmp_path):
    folder = shutil.copytree(phantoms, tmp_path / "films")
    manifest = folder / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("label", "Seen as"))
    wanted = replace(request(folder, "mine", 1), columns={"label": "Seen as"})
    assert main(shlex.split(wanted.command())[1:]) == 0
    assert all_runs()[0].job.columns == wanted.job().columns == {"label": "Seen as"}
    assert find_checkpoint("mine", "cxr").card.spec.labels == ("covid", "normal")
