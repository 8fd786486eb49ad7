"""Long jobs report here. A terminal, a page or a run's status file may be listening."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Listener = Callable[[str, int, int], None]  # what is being done, steps done, steps in all
Item = TypeVar("Item")

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda title, done, total: None)


class Stopped(Exception):
    """A listener raises this to end the job at the user's wish."""


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def advance(title: str, done: int, total: int) -> None:
    _listener.get()(title, done, total)


def track(items: Sequence[Item], title: str) -> Iterator[Item]:
    for done, item in enumerate(items):
        advance(title, done, len(items))
        yield item
    advance(title, len(items), len(items))
