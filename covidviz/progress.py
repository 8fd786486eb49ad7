"""Long jobs report here. A terminal, a page or a run's status file may be listening."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]  # what is being done, steps done, steps in all
NoticeListener = Callable[[str], None]

DOWNLOADING = "Downloading"  # a step whose title starts so needs no processor

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda title, done, total: None)
_notices: ContextVar[tuple[NoticeListener, ...]] = ContextVar("notices", default=())


class Stopped(Exception):
    """A listener raises this to end the job at the user's wish."""


@contextmanager
def listening(listener: Listener, *notices: NoticeListener) -> Iterator[None]:
    """Progress goes to the innermost listener alone, and notices to all."""
    tokens = _listener.set(listener), _notices.set((*_notices.get(), *notices))
    try:
        yield
    finally:
        _listener.reset(tokens[0])
        _notices.reset(tokens[1])


def advance(title: str, done: int, total: int) -> None:
    """Tell the listener how far a step has come. It may raise `Stopped`."""
    _listener.get()(title, done, total)


def notify(text: str) -> None:
    """Say that the job goes on, but not quite as it was asked to."""
    for listener in _notices.get():
        listener(text)


def track[Item](items: Sequence[Item], title: str) -> Iterator[Item]:
    """The items, one by one, with an `advance` before each and at the end."""
    for done, item in enumerate(items):
        advance(title, done, len(items))
        yield item
    advance(title, len(items), len(items))
