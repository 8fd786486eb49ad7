"""The process of a run that a page started."""

import os
import subprocess
import sys
from pathlib import Path

from covidviz import settings
from covidviz.jobs.runs import Run

# Without these, glibc hands large tensors back to the system, and a quarter of the time goes there.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**30)}


def launch(run: Run) -> None:
    """Start or resume the run in a process that outlives this one."""
    if run.is_alive:
        return
    run.set_status("queued")
    path = [str(settings.PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    with (run.folder / "log.txt").open("ab") as log:
        subprocess.Popen(
            [sys.executable, "-m", __name__, run.folder],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            env=_KEEP_MEMORY | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(path)},
        )


def _work(run: Run) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # diagnoses in the app come first
    with run.claimed():
        from covidviz.jobs.work import carry_out  # torch loads only when its turn has come

        carry_out(run)


if __name__ == "__main__":
    _work(Run(Path(sys.argv[1])))
