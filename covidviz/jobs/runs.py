"""A run is a folder under COVIDVIZ_HOME. Pages and terminals know it only by its files."""

import json
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import Field, ValidationError

from covidviz import settings
from covidviz.errors import CovidvizError, explain
from covidviz.models.spec import Settings
from covidviz.papers.options import Experiment
from covidviz.progress import Listener, Stopped, listening
from covidviz.storage import new_folder, write_atomically
from covidviz.training.recipe import Recipe

State = Literal["queued", "running", "finished", "stopped", "failed", "interrupted"]
_START_SECONDS = 15  # how long a new process may take to claim its run


class Job(Settings):
    """What to do: train `recipe` into the checkpoint `name`, or run `experiment`."""

    format_version: Literal[1] = 1
    name: str
    command: str  # for cards, so without this computer's paths
    datasets: tuple[Path, ...]
    columns: dict[str, str] = Field(default_factory=dict)  # answers about the datasets' tables
    device: str = "auto"
    recipe: Recipe | None = None
    output: Path | None = None
    experiment: Experiment | None = None


class RunStatus(Settings):
    state: State
    message: str = ""
    fraction: float = 0
    seconds_left: float | None = None
    time: float = 0


def runs_folder() -> Path:
    return settings.home() / "runs"


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def create(cls, job: Job) -> "Run":
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:4]}"  # sorts by age
        with new_folder(runs_folder() / name) as draft:
            (draft / "job.json").write_text(job.model_dump_json(indent=1), encoding="utf-8")
            cls(draft).set_status("queued")
        return cls(runs_folder() / name)

    @property
    def created(self) -> datetime:
        return datetime.strptime(self.folder.name[:15], "%Y%m%d-%H%M%S")

    @property
    def job(self) -> Job:
        return Job.model_validate_json((self.folder / "job.json").read_bytes())

    @property
    def state_file(self) -> Path:
        return self.folder / "state.safetensors"

    def read(self, name: str) -> Any:
        """The content of a record such as "history" or "results", or None before there is any."""
        path = self.folder / f"{name}.json"
        return json.loads(path.read_bytes()) if path.is_file() else None

    def write(self, name: str, content: Any) -> None:
        write_atomically(self.folder / f"{name}.json", json.dumps(content).encode())

    @property
    def status(self) -> RunStatus:
        alive = self.is_alive  # asked first, or a run that ends just now would look killed
        status = RunStatus.model_validate(self.read("status"))
        starting = status.state == "queued" and time.time() - status.time < _START_SECONDS
        if status.state in ("queued", "running") and not alive and not starting:
            return RunStatus(state="interrupted", fraction=status.fraction)
        return status

    @property
    def is_active(self) -> bool:
        return self.status.state in ("queued", "running")

    def set_status(self, state: State, message: str = "", **progress: float | None) -> None:
        self.write("status", {"state": state, "message": message, "time": time.time(), **progress})

    def stop(self) -> None:
        (self.folder / "stop").touch()

    @property
    def asked_to_stop(self) -> bool:
        return (self.folder / "stop").exists()

    def delete(self) -> None:
        if self.is_active:
            raise CovidvizError("Stop the run before deleting it.")
        shutil.rmtree(self.folder)

    @property
    def is_alive(self) -> bool:
        """The system frees a process's lock however it dies."""
        try:
            with FileLock(self.folder / "alive.lock", timeout=0.03, poll_interval=0.01):
                return False
        except Timeout:
            return True

    @contextmanager
    def claimed(self, also: Listener | None = None) -> Iterator[None]:
        """Own the run: wait for its turn, publish its progress, and record how it ends."""
        with FileLock(self.folder / "alive.lock"), listening(self._publisher(also)):
            try:
                with self._turn():
                    yield
                self.set_status("stopped" if self.asked_to_stop else "finished", fraction=1)
            except Stopped:
                self.set_status("stopped", "Stopped before there was anything to keep.")
            except Exception as error:
                with suppress(OSError):  # with the disk full, the run shows as interrupted
                    self.set_status("failed", explain(error))
                raise
            finally:
                (self.folder / "stop").unlink(missing_ok=True)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        lock = FileLock(runs_folder() / "turn.lock", timeout=0)
        self.set_status("queued")
        while not lock.is_locked:
            if self.asked_to_stop:
                raise Stopped
            if not any(run.folder < self.folder and run.is_active for run in all_runs()):
                with suppress(Timeout):
                    lock.acquire()
            if not lock.is_locked:
                time.sleep(0.5)
        try:
            self.set_status("running", "Starting")
            yield
        finally:
            lock.release()

    def _publisher(self, also: Listener | None) -> Listener:
        began: dict[str, tuple[float, int]] = {}
        last_written = 0.0
        stopping = False

        def publish(title: str, done: int, total: int) -> None:
            nonlocal last_written, stopping
            if also:
                also(title, done, total)
            now = time.monotonic()
            start, first = began.setdefault(title, (now, done))
            if done == total:
                del began[title]
            if now - last_written < 0.5:
                return
            last_written = now
            if self.asked_to_stop and not stopping:
                stopping = True  # only once, so that the best epoch can still be saved
                raise Stopped
            left = (now - start) / (done - first) * (total - done) if done > first else None
            self.set_status("running", title, fraction=done / max(total, 1), seconds_left=left)

        return publish


def all_runs() -> list[Run]:
    """Newest first. A folder that isn't a readable run is passed over."""
    runs = []
    for path in sorted(runs_folder().glob("[!.]*/job.json"), reverse=True):
        with suppress(OSError, ValidationError):
            run = Run(path.parent)
            if run.job and RunStatus.model_validate_json((run.folder / "status.json").read_bytes()):
                runs.append(run)
    return runs


def run_for(job: Job) -> Run:
    """The unfinished run of the same job, so that it resumes, or else a new run."""
    for run in all_runs():
        if run.job == job and run.status.state in ("interrupted", "failed"):
            return run
    return Run.create(job)
