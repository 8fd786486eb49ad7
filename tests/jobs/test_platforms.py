"""What Windows does differently, injected on any system."""

import errno
import io
import subprocess
import sys
from collections import Counter
from pathlib import Path

import psutil
import pytest

from covidviz import storage
from covidviz.cli import main
from covidviz.errors import explain
from covidviz.jobs import worker
from covidviz.jobs.claims import claimed
from covidviz.jobs.job import DEVICE_CHECK
from covidviz.jobs.runs import Run
from covidviz.models.checkpoints import find_checkpoint
from covidviz.progress import advance
from tests.jobs.small_runs import interrupted, request, resumed

DENIED = PermissionError(errno.EACCES, "Access is denied")


def refuse(monkeypatch, method, when):
    real = getattr(Path, method)

    def fussy(path, *target):
        if when(Path(*target or [path])):
            raise DENIED
        return real(path, *target)

    monkeypatch.setattr(Path, method, fussy)


def test_a_run_outlasts_readers_that_hold_its_files_for_a_moment(phantoms, monkeypatch):
    run, tries = Run.create(request(phantoms).job()), Counter()

    def every_other_time(path):
        tries[path.name] += 1
        return tries[path.name] % 2

    for method in ("replace", "rename"):
        refuse(monkeypatch, method, every_other_time)
    refuse(monkeypatch, "read_bytes", lambda x: x.stem == "status" and every_other_time(x))
    assert resumed(run)[0] == [1, 2] and run.status.state == "finished"
    assert tries["state.safetensors"] == 4 and tries["cxr-mine"] == 2


def test_a_watcher_that_never_lets_go_of_the_status_does_not_end_the_run(monkeypatch):
    run = Run.create(DEVICE_CHECK)
    with claimed(run), monkeypatch.context() as patch:
        patch.setattr(storage, "_PATIENCE_SECONDS", 0.05)
        refuse(patch, "replace", lambda path: True)
        advance("Training", 1, 2)
    assert run.status.state == "finished" and not [*run.folder.glob(".*")]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS lists no mapped files")
def test_no_file_stays_mapped_when_it_is_to_be_replaced_or_moved(phantoms, monkeypatch):
    def is_mapped(path):
        return any(x.path.startswith(str(path)) for x in psutil.Process().memory_maps())

    run = interrupted(phantoms)
    monkeypatch.setattr(storage, "_PATIENCE_SECONDS", 0)
    refuse(monkeypatch, "replace", lambda path: path == run.state_file and is_mapped(path))
    assert resumed(run)[0] == [2]
    checkpoint = find_checkpoint("mine", "cxr")
    fingerprints = checkpoint.extra("fingerprints")
    assert not is_mapped(checkpoint.folder) and len(fingerprints)


@pytest.mark.parametrize(
    ("platform", "option", "value"),
    [("win32", "creationflags", 0x08004200), ("darwin", "start_new_session", True)],
)
def test_a_worker_is_out_of_reach_of_the_servers_ctrl_c(monkeypatch, platform, option, value):
    run, given = Run.create(DEVICE_CHECK), {}
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", lambda command, **options: given.update(options))
        patch.setattr(sys, "platform", platform)
        worker.launch(run)
    assert given[option] == value


def test_a_worker_claims_its_run_before_it_imports_torch():
    code = "import sys, covidviz.jobs.worker; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("chosen", "shown"), [("", "胸片"), ("cp1252", "\\u80f8\\u7247")])
def test_redirected_output_spells_any_name(monkeypatch, chosen, shown):
    output = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setenv("PYTHONIOENCODING", chosen)
    monkeypatch.setattr(sys, "stdout", output)
    assert main(["predict", "胸片.png"]) == 1
    assert shown in output.buffer.getvalue().decode()


def test_a_full_disk_names_its_folder(home, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError) as raised:
        Run.create(DEVICE_CHECK)
    message = explain(raised.value)
    assert f"in {home / 'runs'} could" in message and "COVIDVIZ_HOME" in message
