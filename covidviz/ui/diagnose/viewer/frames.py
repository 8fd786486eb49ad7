"""Packing a slice's pixels, its layers or a heat map. `pictures.js` unpacks them.

A frame is one gzip stream: the length of a JSON header, the header, and the bytes of each grid.
"""

import json
import zlib
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from covidviz.diagnosis.inspection import Inspection
from covidviz.diagnosis.result import Diagnosis
from covidviz.exports.pictures import model_heat
from covidviz.exports.wording import model_title, score_text, statement
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.lessons.plus import pyramid
from covidviz.plots.overlays import as_levels, node_levels, softened
from covidviz.plots.style import label_title
from covidviz.scans.framing import SQUARE_SIZE
from covidviz.scans.scan import Grey, Scan

Line = tuple[str, str, str]  # beside the viewer: a name, its value and its tone

_LONGEST_SIDE = 3072
_MOST_VOXELS = 200_000_000  # of a study, at two bytes each in the browser's memory
_GZIP = 16 + zlib.MAX_WBITS
_ZERO = 2**15  # what 0 HU is stored as


@dataclass(frozen=True)
class _Map:
    levels: Grey
    box: tuple[float, float, float, float] = (0, 0, SQUARE_SIZE, SQUARE_SIZE)  # on the square
    remark: str = ""


def shrinkage(scan: Scan, slices: int) -> float:
    """How many of the scan's pixels lie along one that is sent. It is 1 for all but the largest."""
    by_volume = (scan.pixels.size * slices / _MOST_VOXELS) ** 0.5
    return max(1, max(scan.pixels.shape) / _LONGEST_SIDE, by_volume)


def pixel_frame(scan: Scan, step: float) -> bytes:
    """A slice's own values, shrunk by `step`. It needs no model."""
    values = scan.pixels if scan.hounsfield is None else scan.hounsfield
    size = [max(1, round(side / step)) for side in values.shape[::-1]]
    sent = cv2.resize(values, size, interpolation=cv2.INTER_AREA)
    if scan.hounsfield is None:
        planes = [sent]
    else:  # low bytes apart from high ones, which packs far smaller
        stored = sent.astype(np.int32) + _ZERO
        planes = [stored.astype(np.uint8), (stored >> 8).astype(np.uint8)]
    header = {
        "columns": size[0],
        "rows": size[1],
        "step": step,
        "unit": "grey" if scan.hounsfield is None else "HU",
        "zero": 0 if scan.hounsfield is None else _ZERO,
        "spacing": scan.spacing and [step * side for side in scan.spacing],
    }
    return _packed(header, planes, {})


def layer_frame(found: Diagnosis, inspection: Inspection, step: float) -> bytes:
    """A slice's outlines, edges and graphs, and its reading."""
    about = {
        "negative": inspection.inverted,
        "crop": _placed(_Map(inspection.square), inspection, step) if inspection.cropped else None,
        "answers": _reading_lines(found),
        "remark": "" if found.reading else f"Not scored. {found.reason or ''}",
    }
    maps = _maps(found, inspection)
    return _packed({"about": about} | _described(maps, inspection, step), [], maps)


def heat_frame(inspection: Inspection, model: str, step: float) -> bytes:
    """One model's heat map of a slice."""
    maps = {"heat": _Map(as_levels(model_heat(inspection, model)))}
    return _packed(_described(maps, inspection, step), [], maps)


def unreadable_frame(reason: str | None) -> bytes:
    """What takes the place of a slice that can't be decoded."""
    return _packed({"remark": reason}, [], {})


def _maps(found: Diagnosis, inspection: Inspection) -> dict[str, _Map]:
    paper = edge_graph(inspection.square)
    nodes = node_levels(paper.graph.nodes, paper.features)
    maps = {
        "edges": _Map(paper.edges),
        "nodes": _Map(nodes, remark=f"{paper.graph.node_count:,}\u00a0nodes"),
    }
    if found.reading:
        maps |= {"lungs": _Map(as_levels(softened(inspection.lungs))), "plus": _plus(inspection)}
    if found.opacity is not None:
        maps["opacity"] = _Map(as_levels(softened(found.opacity)))
    return maps


def _plus(inspection: Inspection) -> _Map:
    steps = pyramid(inspection)
    (width, _, left), (_, height, top) = steps.to_square.tolist()
    levels = node_levels(steps.levels[0], steps.view[steps.levels[0]])
    return _Map(levels, (left, top, width, height), f"{len(steps.features):,}\u00a0nodes")


def _reading_lines(found: Diagnosis) -> list[Line]:
    if not found.reading:
        return []
    finding = found.reading.finding
    lines = [("Reading", f"{finding} {score_text(found.reading.score)}", str(finding))]
    if found.opacity_share is not None:
        lines.append(("Share of lung", f"{found.opacity_share:.1%}", ""))
    return lines


def answer_lines(found: Diagnosis) -> list[Line]:
    """A line for each classifier that saw a slice."""
    lines = []
    for name, answer in found.answers.items():
        said = statement(name, answer)
        value = f"{label_title(said.label)} {score_text(said.score)}"
        lines.append((model_title(name), value, "present" if said.label == "opacity" else ""))
    return lines


def _placed(layer: _Map, inspection: Inspection, step: float) -> list[float]:
    """A map's box in the pixels that are sent."""
    rows, columns = inspection.box
    corner = np.array([columns.start, rows.start])
    scale = (np.array([columns.stop, rows.stop]) - corner) / SQUARE_SIZE
    return (np.hstack([corner + scale * layer.box[:2], scale * layer.box[2:]]) / step).tolist()


def _described(maps: dict[str, _Map], inspection: Inspection, step: float) -> dict[str, Any]:
    described = {
        name: {
            "rows": layer.levels.shape[0],
            "columns": layer.levels.shape[1],
            "box": _placed(layer, inspection, step),
            "remark": layer.remark,
        }
        for name, layer in maps.items()
    }
    return {"maps": described}


def _packed(header: dict[str, Any], planes: list[np.ndarray], maps: dict[str, _Map]) -> bytes:
    text = json.dumps({"rows": 0, "columns": 0, "maps": {}} | header).encode()
    grids = [grid.tobytes() for grid in (*planes, *(layer.levels for layer in maps.values()))]
    # A scan is mostly noise, in which zlib's usual search for repeats takes long and finds none.
    packer = zlib.compressobj(1, wbits=_GZIP, strategy=zlib.Z_RLE)
    return (
        packer.compress(b"".join([len(text).to_bytes(4, "little"), text, *grids])) + packer.flush()
    )
