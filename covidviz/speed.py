"""Two settings of Python and its allocator, whose defaults slow a short job down."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_LARGE_BLOCK = 30 * 10**6


@contextmanager
def lasting_imports() -> Iterator[None]:
    """torch makes many objects that never die. The collector needn't search them, ever."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def keep_freed_memory() -> None:
    """glibc hands each feature map back to the system, and then pays for its pages again.

    It stops doing so for blocks smaller than one that it has seen freed: see mallopt(3).
    """
    bytes(_LARGE_BLOCK)
