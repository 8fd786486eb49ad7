import os
import shlex
import subprocess
import sys
import time

import pytest

from covidviz import trash
from covidviz.cli import main
from covidviz.errors import CovidvizError
from covidviz.jobs import holds
from covidviz.jobs.claims import claimed
from covidviz.jobs.job import DEVICE_CHECK
from covidviz.jobs.requests import TrainingRequest
from covidviz.jobs.runs import Run, all_runs, run_for, runs_folder
from covidviz.jobs.work import carry_out
from covidviz.models import library
from covidviz.models.checkpoints import (
    find_checkpoint,
    trained_folder,
)
from covidviz.storage import new_folder, scratch_folder
from tests.jobs.small_runs import interrupted, names, own_model, request, resumed


def test_stop_right_after_resume_keeps_the_best_epoch_even_behind_another_run(phantoms):
    ahead = Run.create(DEVICE_CHECK)
    ahead.set_status("failed")
    run = interrupted(phantoms, after=3, epochs=9)
    best = min(epoch["val"]["class_loss"] for epoch in run.read("history"))
    run.queue_again()
    run.stop()
    with claimed(ahead):
        assert resumed(run)[0] == []
    assert run.status.state == "stopped" and run.read("results") and not run.can_resume
    card = find_checkpoint("mine", "cxr").card
    assert card.validation["class_loss"] == pytest.approx(best, abs=1e-4)


def test_a_run_stopped_before_its_first_epoch_can_resume(phantoms):
    run = Run.create(request(phantoms).job())
    run.stop()
    assert resumed(run)[0] == [] and "anything to keep" in run.status.message and run.can_resume
    assert resumed(run)[0] == [1, 2]


def test_a_stop_that_a_kill_left_behind_does_not_stop_the_resumed_run(phantoms):
    run = interrupted(phantoms)
    run.stop()
    assert resumed(run_for(run.job))[0] == [2] and run.status.state == "finished"


def test_an_unfinished_run_holds_its_name_and_its_dataset(phantoms):
    run = interrupted(phantoms, "Mine")
    assert holds.unused_name("mine") == "mine-2"
    with pytest.raises(CovidvizError, match="unfinished run 'Mine'"):
        holds.check_name_is_not_held("mine")
    with pytest.raises(CovidvizError, match="'Mine' needs this dataset"):
        holds.check_dataset_is_not_held(phantoms)
    run.delete()
    holds.check_dataset_is_not_held(phantoms)
    assert holds.unused_name("mine") == "mine"
    assert resumed(Run(trash.restore(*trash.discarded(runs_folder()))))[0] == [2]


def test_a_run_whose_name_was_taken_saves_under_another(phantoms):
    run, other = interrupted(phantoms), library.rename(own_model("other"), "mine")
    digest = other.digest
    assert resumed(run)[0] == [2] and "'mine-2'" in run.notices[0]
    assert names() == ["mine", "mine-2"] and other.digest == digest
    assert run.read("results") and find_checkpoint("mine-2", "cxr").card.name == "mine-2"


def test_a_command_without_a_name_resumes_its_own_run(phantoms):
    run = interrupted(phantoms, None)
    assert main(shlex.split(request(phantoms, None).command())[1:]) == 0
    assert all_runs() == [run] and names() == [run.job.name]


@pytest.mark.parametrize("damaged", ["state.safetensors", "status.json", "history.json"])
def test_a_file_that_a_power_cut_emptied_does_not_end_the_run(phantoms, damaged):
    run = interrupted(phantoms)
    (run.folder / damaged).write_bytes(b"")
    assert run_for(run.job) == run
    starts_over = damaged.startswith("state")
    assert resumed(run)[0] == ([1, 2] if starts_over else [2]) and names() == ["mine"]
    assert bool(run.notices) == starts_over


def test_a_reading_that_is_cut_just_after_saving_resumes(phantoms, tmp_path, monkeypatch):
    (tmp_path / "r.toml").write_text(
        'model = "reading"\nmodality = "cxr"\nmembers.graphcovidnet = 1'
    )
    job = TrainingRequest((phantoms,), str(tmp_path / "r.toml"), output=tmp_path / "out").job()
    run, write = Run.create(job), Run.write

    def cut(self, name, *rest, **options):
        if name == "saved":
            raise KeyboardInterrupt
        write(self, name, *rest, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), claimed(run):
        patch.setattr(Run, "write", cut)
        carry_out(run)
    resumed(run_for(job))
    assert run.status.state == "finished" and not run.notices
    assert [folder.name for folder in (tmp_path / "out").iterdir()] == ["cxr-reading"]


def test_the_drafts_of_a_killed_process_go_and_a_living_ones_stay(phantoms):
    run = interrupted(phantoms)
    code = (
        "import os, sys; from pathlib import Path; from covidviz import storage\n"
        "with storage.new_folder(Path(sys.argv[1])):\n"
        "    Path.replace = lambda *_: os._exit(1)\n"
        "    storage.write_atomically(Path(sys.argv[2]), b'half')"
    )
    subprocess.run([sys.executable, "-c", code, trained_folder() / "cxr-cut", run.state_file])

    def hidden():
        return [*run.folder.glob(".*"), *trained_folder().glob(".*")]

    assert len(hidden()) >= 2
    with new_folder(runs_folder() / "living") as draft:
        resumed(run)
        assert draft.is_dir()
    assert not hidden()


def test_a_scratch_folder_is_private(tmp_path):
    with scratch_folder(tmp_path) as scratch:
        assert os.name == "nt" or scratch.stat().st_mode & 0o077 == 0


def test_a_deleted_model_comes_back_for_a_week(monkeypatch):
    for _ in range(2):
        library.delete(model := own_model("a"))
        library.delete(model)
    assert [library.restore(x).name for x in trash.discarded(trained_folder())] == ["a", "a-2"]
    library.delete(model)
    now = time.time()
    for days, left in ((6, 1), (8, 0)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86_400)
        trash.purge_expired(trained_folder())
        assert len(trash.discarded(trained_folder())) == left
    assert names() == ["a-2"]
