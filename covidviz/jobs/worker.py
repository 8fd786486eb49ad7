"""The process of a run that a page started."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from covidviz import settings
from covidviz.jobs.claims import claimed
from covidviz.jobs.runs import Run
from covidviz.progress import Stopped

# Without these, glibc hands large tensors back to the system, and a quarter of the time goes there.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**30)}
# Windows' process creation flags, which `subprocess` names only there.
_CREATE_NEW_PROCESS_GROUP, _CREATE_NO_WINDOW, _BELOW_NORMAL_PRIORITY = 0x200, 0x8000000, 0x4000


def launch(run: Run) -> None:
    """Start or resume the run in a process that outlives this one."""
    if run.is_alive:
        return
    run.queue_again()
    path = [str(settings.PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    with (run.folder / "log.txt").open("ab") as log:
        subprocess.Popen(
            [sys.executable, "-m", __name__, run.folder],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=_KEEP_MEMORY | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(path)},
            **_detached(),
        )


def _detached() -> dict[str, Any]:
    """So that neither Ctrl+C nor closing the server's terminal reaches the process."""
    if sys.platform == "win32":  # which has no sessions, and no `nice`
        flags = _CREATE_NEW_PROCESS_GROUP | _CREATE_NO_WINDOW | _BELOW_NORMAL_PRIORITY
        return {"creationflags": flags}
    return {"start_new_session": True}


def _work(run: Run) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # diagnoses in the app come first
    with claimed(run):
        if run.asked_to_stop and not run.has_work:
            raise Stopped
        from covidviz.jobs.work import carry_out  # torch loads only when its turn has come

        carry_out(run)


if __name__ == "__main__":
    _work(Run(Path(sys.argv[1])))
