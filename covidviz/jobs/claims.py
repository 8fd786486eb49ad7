"""Owning a run: its place in the queue, its progress, and how it ends."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from covidviz.errors import explain
from covidviz.jobs.runs import Run, RunStatus, run_folders, runs_folder
from covidviz.progress import DOWNLOADING, Listener, Stopped, listening
from covidviz.storage import remove_drafts

_PUBLISHING_SECONDS = 0.5


@contextmanager
def claimed(run: Run, also: Listener | None = None) -> Iterator[None]:
    """Own a run: wait for its turn, publish its progress, and record how it ends."""
    owner = _Owner(run, also)
    with FileLock(run.folder / "alive.lock"), listening(owner.publish, run.add_notice):
        try:
            remove_drafts(run.folder, is_sole_writer=True)
            owner.wait_for_turn()
            run.set_status("running", "Starting")
            yield
            run.set_status("stopped" if run.asked_to_stop else "finished", fraction=1)
        except Stopped:
            run.set_status("stopped", "Stopped before there was anything to keep.")
        except KeyboardInterrupt:
            run.set_status("interrupted")
            raise
        except Exception as error:
            with suppress(OSError):  # with the disk full, the run shows as interrupted
                run.set_status("failed", explain(error))
            raise
        finally:
            owner.give_up_turn()
            (run.folder / "stop").unlink(missing_ok=True)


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
            older = (folder for folder in run_folders() if folder < self._run.folder)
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
