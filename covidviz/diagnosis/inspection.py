"""The one way from a scan to the models, for uploads and datasets alike.

It frames the scan, turns a negative over, checks what kind of picture it is and finds its lungs.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from covidviz.datasets.samples import Sample
from covidviz.diagnosis import refusals as why
from covidviz.diagnosis.cache import Arrays, computed
from covidviz.diagnosis.kinds import judge
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.families import LUNG_FINDER
from covidviz.models.segmenter import Segmenter, find_lungs
from covidviz.models.spec import InputSettings
from covidviz.models.views import Cutout, View, cut_out, whole_view
from covidviz.progress import track
from covidviz.scans.framing import Box, content_box, resize, to_square
from covidviz.scans.scan import Grey, Mask, Modality, Scan
from covidviz.scans.screenshots import film_boxes

_MOST_PANELS = 4
_RIVAL_AREA = 0.3  # of the largest panel. Less is a thumbnail


@dataclass(frozen=True, eq=False)
class Inspection:
    """A scan as it is made ready for the models, or why it is refused."""

    box: Box  # where the square lies on the scan
    square: Grey  # a positive, even if the scan was a negative
    modality: Modality
    lungs: Mask
    refusal: str | None = None
    inverted: bool = False
    synthetic: bool = False
    masked: bool = False  # the scan came with all but its lungs blacked out
    cropped: bool = False  # the film was found inside a screenshot
    in_hounsfield: bool = False  # the square is in the lung window
    cache: bool = False  # what models make of it may be kept on disk
    _cutouts: dict[tuple[int, ...], Cutout] = field(default_factory=dict, init=False, repr=False)

    def picture(self, scan: Scan, longest_side: int = 448) -> Grey:
        """What the square shows, in the scan's own proportions, to paint maps on."""
        content = scan.pixels[self.box]
        scale = longest_side / max(content.shape)
        height, width = (max(1, round(side * scale)) for side in content.shape)
        return (
            255 - resize(content, width, height)
            if self.inverted
            else resize(content, width, height)
        )

    def view(self, settings: InputSettings) -> View:
        """What a model with these settings is shown."""
        if settings.view != "lungs" or not self.lungs.any():
            return whole_view(self.square, settings)
        # A film's models share one. A study's slices are too many to keep theirs.
        kept = self._cutouts if self.modality == "cxr" else {}
        key = settings.lung_margin, settings.behind_heart, settings.fixed_levels
        if key not in kept:
            kept[key] = cut_out(self.square, self.lungs, settings, widen=not self.masked)
        return kept[key].view(settings.size)

    def through(self, checkpoint: Checkpoint, run: Callable[[View], Arrays]) -> Arrays:
        """What `run` makes of the view that a model takes."""
        inputs = [self.square, self.lungs, np.array(self.masked)]
        settings = checkpoint.card.spec.input
        return computed(checkpoint, inputs, lambda: run(self.view(settings)), cache=self.cache)

    @property
    def shows_lung(self) -> bool:
        """Whether there is enough lung for a reading."""
        return why.shows_lung(self.lungs, self.modality)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the scan that its reader should know."""
        done = {
            "It was a negative, so it was inverted.": self.inverted,
            "The scan was found inside a larger picture, and only it was read.": self.cropped,
        }
        return tuple(note for note, applies in done.items() if applies)


def inspect(scan: Scan, modality: Modality | None = None, *, cache: bool = False) -> Inspection:
    """Look at a scan before any model does. `modality` overrides the header and the detection."""
    boxes = [] if scan.hounsfield is not None or scan.objection else film_boxes(scan.pixels)
    areas = [scan.pixels[box].size for box in boxes[:_MOST_PANELS]]
    panels = [
        _inspect_box(scan, _trimmed(scan.pixels, box), modality, cache)
        for box, area in zip(boxes, areas, strict=False)
        if area >= _RIVAL_AREA * areas[0]
    ]
    read = next((panel for panel in panels if not panel.refusal), None)
    if read and not any(_is_another_scan(panel, read) for panel in panels):
        return replace(read, cropped=read.box != content_box(scan.pixels))
    whole = _inspect_box(scan, content_box(scan.pixels), modality, cache)
    return replace(whole, refusal=why.SEVERAL) if read else whole


def frame_slice(scan: Scan, box: Box, *, inverted: bool) -> Inspection:
    """A slice of a CT study, whose frame and polarity are the study's. No model has seen it."""
    square = to_square(255 - scan.pixels if inverted else scan.pixels, box)
    return Inspection(
        box,
        square,
        "ct",
        _no_lungs(square),
        why.plain_refusal(scan, square),
        inverted=inverted,
        in_hounsfield=scan.hounsfield is not None,
    )


def with_lungs(framed: Inspection) -> Inspection:
    """With what the lung finder outlines in its square, unless it is refused."""
    if framed.refusal:
        return framed
    return replace(framed, lungs=_lungs(framed.square, framed.modality, framed.cache))


def is_negative(scan: Scan, square: Grey) -> bool:
    """Whether its greys are inverted. Hounsfield values never are."""
    return scan.hounsfield is None and judge(square).negative


def _inspect_box(scan: Scan, box: Box, modality: Modality | None, cache: bool) -> Inspection:
    square, stated = to_square(scan.pixels, box), modality or scan.modality
    if refusal := why.plain_refusal(scan, square):
        return Inspection(box, square, stated or "cxr", _no_lungs(square), refusal)

    verdict = judge(square, stated, cache=cache)
    in_hounsfield = scan.hounsfield is not None
    inverted = verdict.negative and not in_hounsfield
    if inverted:
        positive = to_square(255 - scan.pixels, box)
        # What is no chest scan either way is left as it came.
        if inverted := (turned_over := judge(positive, stated, cache=cache)).is_chest:
            square, verdict = positive, turned_over
    if not (scan.synthetic and scan.modality == stated == verdict.modality):
        refusal = why.kind_refusal(verdict, square, stated)
    lungs = _lungs(square, verdict.modality, cache)
    return Inspection(
        box,
        square,
        verdict.modality,
        lungs,
        refusal or why.lung_refusal(square, lungs, verdict.modality, in_hounsfield=in_hounsfield),
        inverted=inverted,
        synthetic=scan.synthetic or (verdict.synthetic and not refusal),
        in_hounsfield=in_hounsfield,
        cache=cache,
    )


def _no_lungs(square: Grey) -> Mask:
    return np.zeros(square.shape, bool)


def _lungs(square: Grey, modality: Modality, cache: bool) -> Mask:
    finder = find_checkpoint(LUNG_FINDER, modality)
    return computed(
        finder, [square], lambda: [find_lungs(finder.network(Segmenter), square)], cache=cache
    )[0]


def _trimmed(pixels: Grey, box: Box) -> Box:
    """A panel without its margins, as the same film would be framed on its own."""
    rows, columns = (
        slice(outer.start + inner.start, outer.start + inner.stop)
        for outer, inner in zip(box, content_box(pixels[box]), strict=True)
    )
    return rows, columns


def _is_another_scan(panel: Inspection, read: Inspection) -> bool:
    sides = zip(panel.box, read.box, strict=True)
    apart = any(a.stop <= b.start or b.stop <= a.start for a, b in sides)
    return apart and (panel.refusal is None or panel.refusal in why.OF_A_CHEST)


def inspect_sample(sample: Sample, modality: Modality | None) -> Inspection:
    """The lungs are the finder's even where a mask is given, since an upload comes without one."""
    scan = sample.scan()
    if not sample.lungs_only:
        return inspect(scan, modality, cache=True)
    box, lungs = content_box(scan.pixels), sample.mask(sample.lung_mask)
    square = to_square(scan.pixels, box)
    return Inspection(box, square, modality or "cxr", lungs, masked=True, cache=True)


def refusals(samples: Sequence[Sample], modality: Modality) -> list[tuple[Sample, str]]:
    """The samples that Diagnose would refuse, and why."""
    checked = ((s, inspect_sample(s, modality).refusal) for s in track(samples, "Checking scans"))
    return [(sample, refusal) for sample, refusal in checked if refusal]


def detect_modality(samples: Sequence[Sample]) -> Modality:
    """What most of a spread of the samples are."""
    spread = samples[:: max(1, len(samples) // 9)]
    return Counter(inspect_sample(sample, None).modality for sample in spread).most_common(1)[0][0]
