"""Handing a study to the browser a few slices at a time, so that the first shows at once."""

import time
import uuid
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from streamlit import runtime

from covidviz.diagnosis.result import Diagnosis
from covidviz.scans.scan import Entry, Scan, Series, scans_of
from covidviz.ui.diagnose.viewer import frames
from covidviz.ui.memory import remembered

_TYPE = "application/gzip"  # which the server does not compress again


@dataclass(eq=False)
class Feed:
    """The frames made so far of one scan or study.

    A slice's pixels are kept by its number, its layers by its inspection, and a heat map by that
    and the model.
    """

    entry: Entry
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    _frames: dict[Hashable, bytes] = field(default_factory=dict)
    _addresses: dict[Hashable, str] = field(default_factory=dict)
    _steps: dict[int, float] = field(default_factory=dict)

    def take(self, number: int, scan: Scan) -> None:
        """Pack a slice's pixels while they are at hand."""
        if isinstance(self.entry, Series) and self.entry.geometry:
            scan = replace(scan, spacing=self.entry.geometry.spacing)
        self._steps[number] = frames.shrinkage(scan, len(scans_of(self.entry)))
        self._frames[number] = frames.pixel_frame(scan, self._steps[number])

    def prepare(
        self, slices: Sequence[Diagnosis], around: int, model: str = "", seconds: float = 0
    ) -> None:
        """That slice, then the nearest others while time is left. `model` adds its heat maps."""
        deadline = time.monotonic() + seconds
        for number in sorted(range(len(slices)), key=lambda other: abs(other - around)):
            self._prepare(number, slices[number], model)
            if time.monotonic() >= deadline:
                return

    def _prepare(self, number: int, found: Diagnosis, model: str) -> None:
        if found.status == "error":
            self._frames[number] = frames.unreadable_frame(found.reason)
        if (inspection := found.inspection) is None:
            return
        if number not in self._frames:
            self.take(number, scans_of(self.entry)[number].load())
        step = self._steps[number]
        if inspection not in self._frames:
            self._frames[inspection] = frames.layer_frame(found, inspection, step)
        if model and found.reading and (inspection, model) not in self._frames:
            self._frames[inspection, model] = frames.heat_frame(inspection, model, step)

    def renew(self) -> None:
        """Streamlit forgets what it serves at each run of the whole page."""
        self._addresses.clear()

    def addresses(self, slices: Sequence[Diagnosis], models: Sequence[str]) -> dict[str, object]:
        """Where the browser gets each slice's frames: None until made, "" if it has none."""
        return {
            "frames": [self._address(number) for number in range(len(slices))],
            "layers": ["" if x.status == "error" else self._address(x.inspection) for x in slices],
            "heat": {
                model: [self._address((x.inspection, model)) if x.reading else "" for x in slices]
                for model in models
            },
        }

    def _address(self, name: Hashable) -> str | None:
        if name in self._frames and name not in self._addresses:
            media = runtime.get_instance().media_file_mgr
            place = f"{self.key}/{len(self._addresses)}"
            self._addresses[name] = media.add(self._frames[name], _TYPE, place)
        return self._addresses.get(name)


def feed_of(entry: Entry, role: int = 0) -> Feed:
    """Of the current scan, or as `role` 1 of the prior."""
    return remembered(f"case-feed-{role}", entry, lambda: Feed(entry))
