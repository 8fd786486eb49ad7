"""A scan with what the models made of it, as pictures."""

import numpy as np
from font_source_sans_pro import font_files_ttf
from PIL import Image, ImageDraw, ImageFont

from covidviz import DISCLAIMER
from covidviz.diagnosis.heat_maps import heat_map
from covidviz.diagnosis.inspection import Inspection
from covidviz.exports.examination import Examination
from covidviz.exports.wording import QUESTION, score_text, tags
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.network import Classifier
from covidviz.plots.overlays import NODE_PALETTE, node_levels, painted, tinted
from covidviz.plots.style import LIGHTBOX, LUNG_OUTLINE, OPACITY_OUTLINE
from covidviz.scans.pictures import as_png
from covidviz.scans.scan import Floats, Grey, Scan

REGULAR_FONT, BOLD_FONT = font_files_ttf["SourceSansPro"], font_files_ttf["SourceSansProSemibold"]
_SIDE = 1024
_INK = "#dce6ee"


def model_heat(inspection: Inspection, model: str) -> Floats:
    """A stored model's heat map, on the square."""
    return heat_map(find_checkpoint(model, inspection.modality).network(Classifier), inspection)


def heat_picture(scan: Scan, inspection: Inspection, model: str) -> Grey:
    """RGB: the scan in its own proportions, under a model's heat map."""
    return painted(inspection.picture(scan), heat=model_heat(inspection, model))


def graph_pictures(inspection: Inspection) -> dict[str, Grey]:
    """The edge map and the paper's nodes, by caption."""
    found = edge_graph(inspection.square)
    levels = node_levels(found.graph.nodes, found.features)
    nodes = tinted(np.zeros_like(levels), levels, NODE_PALETTE)
    return {"Prewitt edge map": found.edges, f"Graph: {found.graph.node_count:,} nodes": nodes}


def outlined(examination: Examination, number: int, title: str = "") -> Image.Image:
    """A slice as the viewer opens it, for when no browser has shown it."""
    number, inspection = examination.nearest_scored(number)
    scan, opacity = examination.scans[number].load(), examination.slices[number].opacity
    pixels = painted(inspection.picture(scan, _SIDE), lungs=inspection.lungs, opacity=opacity)
    down, across = scan.spacing or (1, 1)
    width, height = pixels.shape[1] * across, pixels.shape[0] * down
    width, height = (round(_SIDE * side / max(width, height)) for side in (width, height))
    picture = Image.new("RGB", (_SIDE, _SIDE), LIGHTBOX)
    corner = (_SIDE - width) // 2, (_SIDE - height) // 2
    picture.paste(Image.fromarray(pixels).resize((width, height)), corner)

    count = len(examination.slices)
    place = f"Slice {number + 1} / {count}" if count > 1 else ""
    draw, font = ImageDraw.Draw(picture), ImageFont.truetype(REGULAR_FONT, 26)
    for text, at, anchor, colour in (
        (" · ".join(filter(None, (title, place))), (16, 28), "lm", _INK),
        ("R", (16, _SIDE // 2), "lm", _INK),
        ("L", (_SIDE - 16, _SIDE // 2), "rm", _INK),
        ("Lungs", (16, _SIDE - 28), "lm", LUNG_OUTLINE),
        ("" if opacity is None else "Opacity", (100, _SIDE - 28), "lm", OPACITY_OUTLINE),
    ):
        draw.text(at, text, colour, font, anchor, stroke_width=2, stroke_fill="black")
    return picture


def side_by_side(pictures: list[Image.Image]) -> Image.Image:
    """Pictures of one height, from left to right."""
    return Image.fromarray(np.hstack([np.asarray(picture) for picture in pictures]))


def annotated(picture: Image.Image, current: Examination, prior: Examination | None) -> Image.Image:
    """The picture between its reading and the disclaimer."""
    lines = [_summary(current), *([f"Prior. {_summary(prior)}"] if prior else [])]
    probe = ImageFont.truetype(BOLD_FONT, 100)
    widest = max(probe.getlength(text) for text in (*lines, DISCLAIMER))
    size = int(min(picture.height / 30, 94 * picture.width / widest))
    top = round(size * (1.4 * len(lines) + 0.8))
    sheet = Image.new("RGB", (picture.width, top + picture.height + 2 * size), LIGHTBOX)
    sheet.paste(picture, (0, top))
    draw = ImageDraw.Draw(sheet)
    for number, line in enumerate(lines):
        at = size / 2, size * (1.1 + 1.4 * number)
        draw.text(at, line, "white", probe.font_variant(size=size), "lm")
    small = ImageFont.truetype(REGULAR_FONT, 0.8 * size)
    draw.text((size / 2, sheet.height - size), DISCLAIMER, _INK, small, "lm")
    return sheet


def annotated_png(picture: Image.Image, current: Examination, prior: Examination | None) -> bytes:
    """What `annotated` gives, as a file."""
    return as_png(np.asarray(annotated(picture, current, prior)))


def _summary(examination: Examination) -> str:
    found = examination.diagnosis
    assert found.reading
    parts = [f"score {score_text(found.reading.score)}"]
    if found.opacity_share is not None:
        parts.append(f"{found.opacity_share:.1%} of the lung")
    parts += tags(found)
    return f"{QUESTION}: {found.reading.finding} ({', '.join(parts)})"
