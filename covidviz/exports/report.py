"""The dated PDF report. Of the files it holds only what its title says."""

import io
from collections.abc import Mapping, Sequence
from datetime import datetime
from html import escape
from typing import Any

from PIL import Image
from reportlab import platypus
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from covidviz import DISCLAIMER, __version__
from covidviz.diagnosis.embeddings import embed, likeness
from covidviz.diagnosis.prior import siamese_models
from covidviz.exports import tables, wording
from covidviz.exports.examination import Examination, prior_notes
from covidviz.exports.pictures import BOLD_FONT, REGULAR_FONT, graph_pictures, heat_picture
from covidviz.exports.wording import model_title, percent, score_text
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import READING
from covidviz.plots.style import BLUE, GREY, LIGHTBOX, ORANGE, label_title
from covidviz.scans.scan import MODALITY_NAMES, Grey

_MARGIN = 14 * mm
_WIDTH = A4[0] - 2 * _MARGIN - 12  # inside the frame's padding
_GAP = 4 * mm
_TONES = {"present": ORANGE, "absent": BLUE, "inconclusive": GREY}

_FONT = TTFont("covidviz", REGULAR_FONT)
pdfmetrics.registerFont(_FONT)
pdfmetrics.registerFont(TTFont("covidviz-bold", BOLD_FONT))
pdfmetrics.registerFontFamily("covidviz", "covidviz", "covidviz-bold")

_BODY = ParagraphStyle("body", fontName="covidviz", fontSize=9, leading=11.5, textColor="#16222c")
_SMALL = ParagraphStyle("small", _BODY, fontSize=7.5, leading=9, textColor="#51606c")
_LARGE = ParagraphStyle("large", _BODY, fontSize=16, leading=20)
_TITLE = ParagraphStyle("title", _BODY, fontName="covidviz-bold", fontSize=14, leading=17)
_HEADING = ParagraphStyle("heading", _TITLE, fontSize=10.5, leading=14, textColor="#0b6e78")
_FLUSH = [(f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")]


def unprintable(title: str) -> str:
    """The characters of a title that the report's font lacks."""
    return "".join(dict.fromkeys(x for x in title if ord(x) not in _FONT.face.charToGlyph))


def report(
    current: Examination,
    *,
    title: str,
    picture: Image.Image,
    number: int,
    prior: Examination | None = None,
) -> bytes:
    """`picture` is what the viewer shows, and `number` the slice that it is at."""
    found, written = current.diagnosis, datetime.now().astimezone()
    if found.reading is None or found.modality is None:
        raise ValueError("Only a scan with a reading has a report.")
    kind = [MODALITY_NAMES[found.modality], *wording.tags(found)]
    half = (_WIDTH - _GAP) / 2
    if prior:
        figures = [
            _picture(picture, _WIDTH, 104 * mm),
            platypus.Spacer(0, _GAP),
            _columns([_change(current, prior, number, half), _zones(current, half)], [half, half]),
        ]
    elif found.volumes:
        side = 72 * mm
        rest = _WIDTH - side - _GAP
        figures = [_columns([_picture(picture, rest, rest), _zones(current, side)], [rest, side])]
    else:
        figures = [_picture(picture, _WIDTH, 115 * mm)]
    parts = [
        [
            _text(title, _TITLE),
            _text(f"Made on {written:%Y-%m-%d at %H:%M %Z} from a {', '.join(kind)}", _SMALL),
        ],
        [_reading(current)],
        figures,
        _evidence(current, number),
        _answers(current),
    ]
    digest = find_checkpoint(READING, found.modality).digest

    def footer(canvas: Canvas, _: object) -> None:
        canvas.setFont("covidviz-bold", 8)
        canvas.drawString(_MARGIN + 6, 9 * mm, DISCLAIMER)
        canvas.setFont("covidviz", 8)
        version = f"covidviz {__version__}, reading {digest}, page {canvas.getPageNumber()}"
        canvas.drawRightString(A4[0] - _MARGIN - 6, 9 * mm, version)

    content = io.BytesIO()
    margins = {"leftMargin": _MARGIN, "rightMargin": _MARGIN, "bottomMargin": 12 * mm}
    document = platypus.SimpleDocTemplate(
        content, pagesize=A4, title=title, author="covidviz", topMargin=10 * mm, **margins
    )
    story = [platypus.KeepTogether([platypus.Spacer(0, 3 * mm), *part]) for part in parts]
    document.build(story, onFirstPage=footer, onLaterPages=footer)
    return content.getvalue()


def _text(text: str, style: ParagraphStyle = _BODY) -> platypus.Paragraph:
    """Paragraphs read markup, and a title or a class's name is the user's text."""
    return platypus.Paragraph(escape(text), style)


def _picture(picture: Image.Image | Grey, width: float, height: float) -> platypus.Image:
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=1)
    return platypus.Image(content, width, height, kind="proportional")


def _columns(cells: Sequence[Any], widths: Sequence[float]) -> platypus.Table:
    spaced = [x for cell in cells for x in (cell, "")][:-1]
    sizes = [x for width in widths for x in (width, _GAP)][:-1]
    return platypus.Table([spaced], sizes, style=[*_FLUSH, ("VALIGN", (0, 0), (-1, -1), "TOP")])


def _table(rows: Sequence[Sequence[Any]], widths: Sequence[float]) -> platypus.Table:
    whole = (0, 0), (-1, -1)
    style = [
        *_FLUSH,
        ("FONT", *whole, "covidviz", 9),
        ("ALIGN", (1, 0), (-1, -1), "RIGHT"),
        ("VALIGN", *whole, "TOP"),
        ("TOPPADDING", *whole, 1.5),
        ("BOTTOMPADDING", *whole, 2),
        ("LINEABOVE", *whole, 0.4, "#d9e0e6"),
    ]
    return platypus.Table(list(rows), widths, style=style)


def _reading(current: Examination) -> platypus.Table:
    reading = current.diagnosis.reading
    assert reading
    score = escape(score_text(reading.score))
    notes = wording.reading_notes(current.diagnosis, current.left_out)
    lines = [
        platypus.Paragraph(f"{wording.QUESTION}: <b>{reading.finding}</b>, score {score}", _LARGE),
        _text(" ".join(notes)),
        _text(wording.CAVEATS, _SMALL),
    ]
    mark = ("LINEBEFORE", (0, 0), (0, 0), 3, _TONES[reading.finding])
    return platypus.Table([[lines]], [_WIDTH], style=[mark, ("LEFTPADDING", (0, 0), (0, 0), 8)])


def _zone_table(figures: tables.ZoneFigures, width: float) -> platypus.Table:
    side = 22 * mm
    rest = width - side - _GAP
    rows = _table(figures.rows, [0.38 * rest, 0.34 * rest, 0.28 * rest])
    return _columns([_picture(figures.diagram, side, side), rows], [side, rest])


def _zones(current: Examination, width: float) -> list[Any]:
    volumes = current.diagnosis.volumes
    if volumes is None:
        return []
    return [
        _text("The whole study", _HEADING),
        _table(tables.volume_rows(volumes), [0.5 * width, 0.25 * width, 0.25 * width]),
        platypus.Spacer(0, 3 * mm),
        _text("Opacity by zone", _HEADING),
        _zone_table(tables.zone_figures(volumes), width),
        _text("Zones are thirds of the lungs' height, not lobes.", _SMALL),
    ]


def _change(current: Examination, prior: Examination, number: int, width: float) -> list[Any]:
    now, before = current.diagnosis, prior.diagnosis
    rows = [(_text(name), *cells) for name, *cells in tables.change_rows(now, before)]
    parts = [
        _text("Change since the prior", _HEADING),
        _table(rows, [0.34 * width, *[0.22 * width] * 3]),
    ]
    if now.volumes and before.volumes:
        changes = tables.zone_changes(now.volumes, before.volumes)
        parts += [platypus.Spacer(0, 2 * mm), _zone_table(changes, width)]
    number, inspection = current.nearest_scored(number)
    _, earlier = prior.nearest_scored(current.counterparts(prior)[number])
    checkpoint = find_checkpoint(siamese_models(inspection.modality)[0], inspection.modality)
    pair = likeness(checkpoint, embed(checkpoint, inspection), embed(checkpoint, earlier))
    remarks = [
        wording.CHANGE_CAVEAT,
        f"{model_title(checkpoint.name)}{f', at slice {number + 1}' * bool(now.slices)}: distance "
        f"{pair.distance:.1f}, same class {percent(pair.same_class_probability)}.",
        wording.pair_record(checkpoint.card),
    ]
    return [*parts, _text(" ".join(prior_notes(current, prior))), _text(" ".join(remarks), _SMALL)]


def _evidence(current: Examination, number: int) -> list[Any]:
    number, inspection = current.nearest_scored(number)
    scan = current.scans[number].load()
    heat = {model_title(x): heat_picture(scan, inspection, x) for x in current.whole.answers}
    place = f" of slice {number + 1}" if current.whole.slices else ""
    return [
        _text(f"Edges, graph and heat maps{place}", _HEADING),
        _strip(graph_pictures(inspection) | heat),
        _text(wording.HEAT_CAVEAT, _SMALL),
    ]


def _strip(pictures: Mapping[str, Grey]) -> platypus.Table:
    """By caption, in rows of equal length."""
    lines = -(-len(pictures) // 7)
    across = max(-(-len(pictures) // lines), 6)
    side = _WIDTH / across
    cells = [
        [_on_black(_picture(pixels, side - 3, side - 3), side - 3), _text(caption, _SMALL)]
        for caption, pixels in pictures.items()
    ]
    cells += [[]] * (across * lines - len(cells))
    rows = [cells[start : start + across] for start in range(0, len(cells), across)]
    return platypus.Table(
        rows, [side] * across, style=[*_FLUSH, ("VALIGN", (0, 0), (-1, -1), "TOP")]
    )


def _on_black(picture: platypus.Image, side: float) -> platypus.Table:
    cell = (0, 0), (0, 0)
    style = [
        ("BACKGROUND", *cell, LIGHTBOX),
        ("ALIGN", *cell, "CENTER"),
        ("VALIGN", *cell, "MIDDLE"),
    ]
    return platypus.Table([[picture]], [side], [side], style=[*_FLUSH, *style], hAlign="LEFT")


def _answers(current: Examination) -> list[Any]:
    found, rows = current.diagnosis, []
    for name, answer in found.answers.items():
        checkpoint, said = find_checkpoint(name, found.modality), wording.statement(name, answer)
        lead = f"<b>{escape(label_title(said.label))}</b>, score {escape(score_text(said.score))}"
        classes = ", ".join(f"{label_title(x)} {percent(p)}" for x, p in said.classes.items())
        record = wording.track_record(
            checkpoint.card, "auc" if said.of_opacity else "balanced_accuracy"
        )
        rows.append(
            [
                [_text(model_title(name)), _text(f"weights {checkpoint.digest}", _SMALL)],
                [
                    platypus.Paragraph(lead, _BODY),
                    _text(f"{wording.KIND_CAVEAT}: " * said.guesses_kind + classes, _SMALL),
                ],
                _text(f"{record} {wording.model_remark(name)}", _SMALL),
            ]
        )
    heading = "Each model's answer" + " for the whole study" * bool(found.slices)
    widths = [0.18 * _WIDTH, 0.46 * _WIDTH, 0.36 * _WIDTH]
    return [_text(heading, _HEADING), *([_table(rows, widths)] if rows else [])]
