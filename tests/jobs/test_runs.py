import errno
import shlex
import time
from pathlib import Path

import psutil
import pytest

from covidviz.cli import main
from covidviz.jobs.requests import TrainingRequest
from covidviz.jobs.runs import Run, all_runs
from covidviz.jobs.work import carry_out
from covidviz.jobs.worker import launch
from covidviz.models.checkpoints import find_checkpoint, trained_checkpoints
from covidviz.models.network import Network


def request(phantoms, name, epochs):
    return TrainingRequest(
        (phantoms,), changes={"model": "graphcovidnet", "epochs": epochs, "draws": 16}, name=name
    )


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
    with monkeypatch.context() as patch, pytest.raises(OSError), run.claimed():
        patch.setattr(Path, "write_bytes", half_written)
        carry_out(run)
    assert run.status.state == "failed" and "No space left" in run.status.message
    assert all(checkpoint.network(Network) for checkpoint in trained_checkpoints())
    with run.claimed():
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
