"""Timing two ways of doing one job, turn about, so that both meet the same machine."""

import statistics
import time
from collections.abc import Callable

Work = Callable[[], object]


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(title: str, plain: Work, ours: Work, *, rounds: int = 9) -> None:
    """Print the medians. With several rounds, a first one warms both up and isn't counted."""
    times = [(seconds(plain), seconds(ours)) for _ in range(rounds + (rounds > 1))][-rounds:]
    slow, fast = (statistics.median(column) * 1000 for column in zip(*times, strict=True))
    print(f"| {title} | {slow:,.1f} ms | {fast:,.1f} ms | {slow / fast:.1f}x |", flush=True)
