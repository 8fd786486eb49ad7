"""A run is a folder under COVIDVIZ_HOME. Pages and terminals know it only by its files."""

import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from filelock import FileLock, Timeout
from pydantic import ValidationError

from covidviz import settings, trash
from covidviz.errors import CovidvizError, explain
from covidviz.models.spec import Settings
from covidviz.progress import DOWNLOADING, Listener, Stopped, listening
from covidviz.storage import new_folder, patiently, remove_drafts, write_atomically

if TYPE_CHECKING:
    from covidviz.jobs.job import Job

State = Literal["queued", "running", "finished", "stopped", "failed", "interrupted"]
_START_SECONDS = 15  # how long a new process may take to claim its run
_PUBLISHING_SECONDS = 0.5


class RunStatus(Settings):
    state: State
    message: str = ""
    fraction: float = 0
    seconds_left: float | None = None
    time: float = 0

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")


def runs_folder() -> Path:
    return settings.home() / "runs"


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def create(cls, job: "Job") -> "Run":
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:4]}"  # sorts by age
        with new_folder(runs_folder() / name) as draft:
            write_atomically(draft / "job.json", job.model_dump_json(indent=1).encode())
            cls(draft).set_status("queued")
        return cls(runs_folder() / name)

    @property
    def created(self) -> datetime:
        return datetime.strptime(self.folder.name[:15], "%Y%m%d-%H%M%S")

    @cached_property
    def job(self) -> "Job":
        # A recipe brings torch, without which a worker claims its run and waits for its turn.
        from covidviz.jobs.job import Job

        return Job.model_validate_json((self.folder / "job.json").read_bytes())

    @property
    def state_file(self) -> Path:
        return self.folder / "state.safetensors"

    def read(self, name: str) -> Any:
        """A record such as "history" or "results". None until there is one, or if damaged."""
        try:
            return json.loads(patiently((self.folder / f"{name}.json").read_bytes))
        except (FileNotFoundError, ValueError):
            return None

    def write(self, name: str, content: Any, *, durable: bool = True) -> None:
        path = self.folder / f"{name}.json"
        write_atomically(path, json.dumps(content).encode(), durable=durable)

    @property
    def notices(self) -> list[str]:
        return (self.read("notice") or "").splitlines()

    def add_notice(self, text: str) -> None:
        if text not in self.notices:
            self.write("notice", "\n".join([*self.notices, text]))

    @property
    def status(self) -> RunStatus:
        alive = self.is_alive  # asked first, or a run that ends just now would look killed
        status = RunStatus.model_validate(self.read("status") or {"state": "running"})
        starting = status.state == "queued" and time.time() - status.time < _START_SECONDS
        if status.is_active and not alive and not starting:
            return RunStatus(state="interrupted", fraction=status.fraction)
        return status

    @property
    def is_active(self) -> bool:
        return self.status.is_active

    @property
    def has_work(self) -> bool:
        """Whether it has finished an epoch, or saved its model."""
        return self.state_file.is_file() or bool(self.read("saved"))

    @property
    def can_resume(self) -> bool:
        state = self.status.state
        came_to_nothing = state == "stopped" and not (self.read("saved") or self.read("results"))
        return state in ("interrupted", "failed") or came_to_nothing

    def set_status(self, state: State, message: str = "", **progress: float | None) -> None:
        status = {"state": state, "message": message, "time": time.time(), **progress}
        self.write("status", status, durable=state != "running")

    def queue_again(self) -> None:
        (self.folder / "stop").unlink(missing_ok=True)  # it may have been killed while stopping
        self.set_status("queued")

    def stop(self) -> None:
        with suppress(FileNotFoundError):  # deleted meanwhile, in another tab
            (self.folder / "stop").touch()

    @property
    def asked_to_stop(self) -> bool:
        return (self.folder / "stop").exists()

    def delete(self) -> None:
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

    @contextmanager
    def claimed(self, also: Listener | None = None) -> Iterator[None]:
        """Own the run: wait for its turn, publish its progress, and record how it ends."""
        owner = _Owner(self, also)
        with FileLock(self.folder / "alive.lock"), listening(owner.publish, self.add_notice):
            try:
                remove_drafts(self.folder, is_sole_writer=True)
                owner.wait_for_turn()
                self.set_status("running", "Starting")
                yield
                self.set_status("stopped" if self.asked_to_stop else "finished", fraction=1)
            except Stopped:
                self.set_status("stopped", "Stopped before there was anything to keep.")
            except KeyboardInterrupt:
                self.set_status("interrupted")
                raise
            except Exception as error:
                with suppress(OSError):  # with the disk full, the run shows as interrupted
                    self.set_status("failed", explain(error))
                raise
            finally:
                owner.give_up_turn()
                (self.folder / "stop").unlink(missing_ok=True)


class _Owner:
    """The process that carries out a run: its place in the queue, and its progress."""

    def __init__(self, run: Run, also: Listener | None) -> None:
        self._run, self._also = run, also
        self._turn = FileLock(runs_folder() / "turn.lock", timeout=0)
        self._began: dict[str, tuple[float, int]] = {}
        self._published = 0.0
        self._has_raised = False

    def wait_for_turn(self) -> None:
        """A run that is asked to stop waits no longer, as it only has to save what it has."""
        if self._turn.is_locked or self._run.asked_to_stop:
            return
        self._run.set_status("queued")
        while not self._run.asked_to_stop:
            older = (folder for folder in _folders() if folder < self._run.folder)
            if not any(_wants_turn(Run(folder).status) for folder in older):
                with suppress(Timeout):
                    self._turn.acquire()
                    break
            time.sleep(0.5)
        self._published = 0

    def give_up_turn(self) -> None:
        if self._turn.is_locked:
            self._turn.release()
            self._published = 0

    def publish(self, title: str, done: int, total: int) -> None:
        if title.startswith(DOWNLOADING):
            self.give_up_turn()
        else:
            self.wait_for_turn()
        if self._also:
            self._also(title, done, total)
        now = time.monotonic()
        start, first = self._began.setdefault(title, (now, done))
        if done == total:
            del self._began[title]
        if now - self._published < _PUBLISHING_SECONDS:
            return
        self._published = now
        if self._run.asked_to_stop and not self._has_raised:
            self._has_raised = True  # only once, so that the best epoch can still be saved
            raise Stopped
        left = (now - start) / (done - first) * (total - done) if done > first else None
        with suppress(PermissionError):  # a watcher that holds the file must not end the run
            self._run.set_status("running", title, fraction=done / max(total, 1), seconds_left=left)


def _wants_turn(status: RunStatus) -> bool:
    return status.is_active and not status.message.startswith(DOWNLOADING)


def _folders() -> list[Path]:
    return sorted((path.parent for path in runs_folder().glob("[!.]*/job.json")), reverse=True)


def all_runs() -> list[Run]:
    """Newest first. A folder that isn't a readable run is passed over."""
    runs = []
    for run in map(Run, _folders()):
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
