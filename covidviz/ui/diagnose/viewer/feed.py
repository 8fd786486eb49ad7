"""Handing a study to the browser a few slices at a time, so that the first shows at once."""

import time
import uuid
from dataclasses import dataclass, field, replace

from streamlit import runtime

from covidviz.exports.examination import Examination
from covidviz.ui.diagnose.viewer.frames import (
    heat_frame,
    shrinkage,
    slice_frame,
    unreadable_frame,
)


@dataclass(eq=False)
class Feed:
    """The frames made so far of one examination."""

    examination: Examination
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    _frames: dict[tuple[str, int], bytes] = field(default_factory=dict)  # by model and slice
    _addresses: dict[tuple[str, int], str] = field(default_factory=dict)
    _steps: dict[int, float] = field(default_factory=dict)

    def prepare(self, around: int, model: str = "", seconds: float = 0) -> None:
        """That slice, then the nearest others while time is left. `model` adds its heat maps."""
        slices, deadline = self.examination.slices, time.monotonic() + seconds
        for number in sorted(range(len(slices)), key=lambda other: abs(other - around)):
            if ("", number) not in self._frames:
                self._frames["", number] = self._slice_frame(number)
            inspection = slices[number].inspection
            if (
                inspection
                and model in slices[number].answers
                and (model, number) not in self._frames
            ):
                self._frames[model, number] = heat_frame(inspection, model, self._steps[number])
            if time.monotonic() >= deadline:
                return

    def _slice_frame(self, number: int) -> bytes:
        found = self.examination.slices[number]
        if found.inspection is None:
            return unreadable_frame(found.reason)
        scan = self.examination.scans[number].load()
        if geometry := self.examination.geometry:
            scan = replace(scan, spacing=geometry.spacing)
        self._steps[number] = shrinkage(scan, len(self.examination.slices))
        return slice_frame(scan, found, self._steps[number])

    def renew(self) -> None:
        """Streamlit forgets what it serves at each run of the whole page."""
        self._addresses.clear()

    def addresses(self, model: str = "") -> list[str | None]:
        """Where the browser gets each slice or its heat map: None until made, "" if it has none."""
        media = runtime.get_instance().media_file_mgr
        for name in self._frames.keys() - self._addresses.keys():
            place = f"{self.key}/{name}"
            self._addresses[name] = media.add(self._frames[name], "application/octet-stream", place)
        return [
            "" if model and model not in found.answers else self._addresses.get((model, number))
            for number, found in enumerate(self.examination.slices)
        ]
