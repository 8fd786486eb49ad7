"""Reading a long study behind the page, so that it can be scrolled meanwhile."""

import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress

from covidviz.diagnosis.diagnose import diagnose
from covidviz.diagnosis.result import Diagnosis
from covidviz.diagnosis.study_slices import Watcher
from covidviz.exports.examination import Examination
from covidviz.progress import Stopped, listening
from covidviz.scans.scan import Entry, Modality, Series
from covidviz.ui.diagnose.diagnoses import kept_diagnoses
from covidviz.ui.diagnose.viewer.feed import feed_of
from covidviz.ui.memory import remembered

_FEWEST_SLICES = 40  # a shorter study is read before its viewer would be up


class Background:
    """A thread that reads the study and then the case's other scans. It stops once forgotten."""

    def __init__(self, study: Series, entries: Sequence[Entry], modality: Modality | None) -> None:
        self._study, self._kept = study, kept_diagnoses()
        self._keys = [(entry, modality) for entry in dict.fromkeys([study, *entries])]
        self._slices = [Diagnosis(scan.name, "refused") for scan in study.slices]
        watcher = Watcher(feed_of(study).take, self._slices.__setitem__)
        arguments = self._keys, self._kept, watcher, weakref.ref(self)
        self._thread = threading.Thread(target=_read, args=arguments, daemon=False)
        self._thread.start()

    def has_ended(self, within: float = 0) -> bool:
        """Waits up to `within` seconds for that."""
        self._thread.join(within)
        return not self._thread.is_alive()

    def so_far(self) -> Examination:
        """A slice that is still to be read has no inspection."""
        found = Diagnosis(self._study.name, "refused", modality="ct", slices=(*self._slices,))
        return Examination(self._study, found)

    @property
    def progress(self) -> str:
        """In words, for the viewer."""
        if done := sum(key in self._kept for key in self._keys):
            return f"Reading scan {min(done + 1, len(self._keys)):,} of {len(self._keys):,}"
        read = sum(one.inspection is not None for one in self._slices)
        return f"Reading {read / len(self._slices):.0%}"


def _read(
    keys: Sequence[tuple[Entry, Modality | None]],
    kept: dict[Hashable, Diagnosis],
    first_watcher: Watcher,
    owner: Callable[[], Background | None],
) -> None:
    def go_on(*progress: object) -> None:
        if owner() is None or not threading.main_thread().is_alive():
            raise Stopped

    with suppress(Stopped), listening(go_on):
        for number, (entry, modality) in enumerate(keys):
            go_on()
            if (entry, modality) not in kept:
                watcher = None if number else first_watcher
                kept[entry, modality] = diagnose(entry, modality=modality, watcher=watcher)


def unfinished(entries: Sequence[Entry], modality: Modality | None) -> Background | None:
    """Start on a case that has a long study. None if it has none, or once all of it is read."""
    long = (x for x in entries if isinstance(x, Series) and len(x.slices) >= _FEWEST_SLICES)
    kept = kept_diagnoses()
    if (study := next(long, None)) is None or all((x, modality) in kept for x in entries):
        return None
    work = remembered("case-background", modality, lambda: Background(study, entries, modality))
    return None if work.has_ended() else work
