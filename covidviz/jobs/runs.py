"""A run is a folder under COVIDVIZ_HOME. Pages and terminals know it only by its files."""

import json
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from filelock import FileLock, Timeout
from pydantic import ValidationError

from covidviz import settings, trash
from covidviz.errors import CovidvizError
from covidviz.models.spec import Settings
from covidviz.storage import new_folder, patiently, write_atomically

if TYPE_CHECKING:
    from covidviz.jobs.job import Job

State = Literal["queued", "running", "finished", "stopped", "failed", "interrupted"]
_START_SECONDS = 15  # how long a new process may take to claim its run


class RunStatus(Settings):
    """The content of `status.json`."""

    state: State
    message: str = ""
    fraction: float = 0
    seconds_left: float | None = None
    time: float = 0

    @property
    def is_active(self) -> bool:
        """Whether the run is waiting or working."""
        return self.state in ("queued", "running")


def runs_folder() -> Path:
    """Where all runs lie."""
    return settings.home() / "runs"


@dataclass(frozen=True)
class Run:
    """A training, an experiment or a device check, by its folder."""

    folder: Path

    @classmethod
    def create(cls, job: "Job") -> "Run":
        """A new, queued run. Nothing carries it out yet."""
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:4]}"  # sorts by age
        with new_folder(runs_folder() / name) as draft:
            write_atomically(draft / "job.json", job.model_dump_json(indent=1).encode())
            cls(draft).set_status("queued")
        return cls(runs_folder() / name)

    @property
    def created(self) -> datetime:
        """In UTC."""
        return datetime.strptime(self.folder.name[:15], "%Y%m%d-%H%M%S")

    @cached_property
    def job(self) -> "Job":
        """What it is to do."""
        # A recipe brings torch, without which a worker claims its run and waits for its turn.
        from covidviz.jobs.job import Job

        return Job.model_validate_json((self.folder / "job.json").read_bytes())

    @property
    def state_file(self) -> Path:
        """What an unfinished training resumes from."""
        return self.folder / "state.safetensors"

    def read(self, name: str) -> Any:
        """A record such as "history" or "results". None until there is one, or if damaged."""
        try:
            return json.loads(patiently((self.folder / f"{name}.json").read_bytes))
        except (FileNotFoundError, ValueError):
            return None

    def write(self, name: str, content: Any, *, durable: bool = True) -> None:
        """Store a record as JSON, whole or not at all."""
        path = self.folder / f"{name}.json"
        write_atomically(path, json.dumps(content).encode(), durable=durable)

    @property
    def notices(self) -> list[str]:
        """Where the run departed from what was asked."""
        return (self.read("notice") or "").splitlines()

    def add_notice(self, text: str) -> None:
        """Each is kept once."""
        if text not in self.notices:
            self.write("notice", "\n".join([*self.notices, text]))

    @property
    def status(self) -> RunStatus:
        """What it last wrote, or "interrupted" if its process has died since."""
        alive = self.is_alive  # asked first, or a run that ends just now would look killed
        status = RunStatus.model_validate(self.read("status") or {"state": "running"})
        starting = status.state == "queued" and time.time() - status.time < _START_SECONDS
        if status.is_active and not alive and not starting:
            return RunStatus(state="interrupted", fraction=status.fraction)
        return status

    @property
    def is_active(self) -> bool:
        """Whether it is waiting or working."""
        return self.status.is_active

    @property
    def has_work(self) -> bool:
        """Whether it has finished an epoch, or saved its model."""
        return self.state_file.is_file() or bool(self.read("saved"))

    @property
    def can_resume(self) -> bool:
        """Whether it ended without what it was to make."""
        state = self.status.state
        came_to_nothing = state == "stopped" and not (self.read("saved") or self.read("results"))
        return state in ("interrupted", "failed") or came_to_nothing

    def set_status(self, state: State, message: str = "", **progress: float | None) -> None:
        """`progress` holds the `fraction` done and the `seconds_left`."""
        status = {"state": state, "message": message, "time": time.time(), **progress}
        self.write("status", status, durable=state != "running")

    def queue_again(self) -> None:
        """Make it ready to be resumed."""
        (self.folder / "stop").unlink(missing_ok=True)  # it may have been killed while stopping
        self.set_status("queued")

    def stop(self) -> None:
        """Ask its process to save what it has, and to end."""
        with suppress(FileNotFoundError):  # deleted meanwhile, in another tab
            (self.folder / "stop").touch()

    @property
    def asked_to_stop(self) -> bool:
        """Whether `stop` was called and the run has not ended since."""
        return (self.folder / "stop").exists()

    def delete(self) -> None:
        """Move it to the trash. A model that it made is kept."""
        if self.is_active:
            raise CovidvizError("Stop the run before deleting it.")
        trash.discard(self.folder)

    @property
    def is_alive(self) -> bool:
        """The system frees a process's lock however it dies."""
        if not (self.folder / "alive.lock").exists():  # a lock would make a deleted folder anew
            return False
        try:
            with FileLock(self.folder / "alive.lock", timeout=0.03, poll_interval=0.01):
                return False
        except Timeout:
            return True


def run_folders() -> list[Path]:
    """Newest first. Unlike `all_runs`, it reads no job, and so needs no torch."""
    return sorted((path.parent for path in runs_folder().glob("[!.]*/job.json")), reverse=True)


def all_runs() -> list[Run]:
    """Newest first. A folder that isn't a readable run is passed over."""
    runs = []
    for run in map(Run, run_folders()):
        with suppress(OSError, ValidationError):
            if run.job and run.status:
                runs.append(run)
    return runs


def run_for(job: "Job") -> Run:
    """The unfinished run of the same job, so that it resumes, or else a new run."""
    for run in all_runs():
        # A name that the user gave is in the command. One that covidviz chose may differ.
        if run.job.model_copy(update={"name": job.name}) == job and run.can_resume:
            run.queue_again()
            return run
    return Run.create(job)
