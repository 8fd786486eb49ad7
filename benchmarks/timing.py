"""Timing a job, two ways of doing one, or a command."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

Work = Callable[[], object]


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(title: str, plain: Work, ours: Work, *, rounds: int = 9, share: float = 1) -> None:
    """Turn about, so that both meet the same machine. Of several rounds, one more warms up.

    `share` is how much of the job `plain` does.
    """
    times = [(seconds(plain) / share, seconds(ours)) for _ in range(rounds + (rounds > 1))][
        -rounds:
    ]
    slow, fast = (statistics.median(column) * 1000 for column in zip(*times, strict=True))
    print(f"| {title} | {slow:,.1f} ms | {fast:,.1f} ms | {slow / fast:.2f}x |", flush=True)


def run_command(title: str, home: Path, *arguments: object) -> str:
    """Print a covidviz command's time and peak memory, and return what it said."""
    command = [sys.executable, "-m", "covidviz", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    settings = os.environ | {"COVIDVIZ_HOME": str(home)}
    with tempfile.TemporaryFile("w+") as said:
        with psutil.Popen(command, env=settings, stdout=said, stderr=subprocess.STDOUT) as process:
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
        took = time.perf_counter() - start
        status = f", exit status {process.returncode}" if process.returncode else ""
        print(f"| {title}{status} | {took:.1f} s | {peak / 1e9:.2f} GB |", flush=True)
        said.seek(0)
        return said.read()
