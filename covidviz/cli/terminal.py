"""Progress bars and plain text for a terminal."""

import argparse
import io
import os
import sys

from tqdm import tqdm


class ProgressBars:
    """A `progress` listener. It draws on standard error, and only where that is a terminal."""

    def __init__(self, *, always: bool = False) -> None:
        self._hidden = False if always else None
        self._bars: dict[str, tqdm] = {}

    def __call__(self, title: str, done: int, total: int) -> None:
        if title not in self._bars:
            self._bars[title] = tqdm(
                desc=title, total=total, initial=done, leave=False, disable=self._hidden
            )
        self._bars[title].total = total
        self._bars[title].update(done - self._bars[title].n)
        if done >= total:
            self._bars.pop(title).close()


def write_any_text() -> None:
    """Windows gives redirected output its code page, which can't spell most names."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")


def say(text: str) -> None:
    """A line of results. Control characters in a file's name must not steer the terminal."""
    tqdm.write(_printable(text), sys.stdout)
    sys.stdout.flush()


def remark(text: str) -> None:
    """A line on standard error, which stays out of piped results."""
    tqdm.write(_printable(text), sys.stderr)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def renaming(text: str) -> tuple[str, str]:
    """The value of an option such as --merge OLD=NEW."""
    old, equals, new = text.rpartition("=")
    if not (old and equals and new):
        raise argparse.ArgumentTypeError(f"'{text}' must have the form OLD=NEW")
    return old.strip().casefold(), new.strip().casefold()
