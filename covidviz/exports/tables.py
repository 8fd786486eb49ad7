"""The figures of a study and of a change, as rows of text for the page and the report alike."""

from dataclasses import dataclass

from covidviz.diagnosis.result import Diagnosis
from covidviz.diagnosis.volumes import ZONES, Volumes
from covidviz.exports.wording import model_title, score_text, statement
from covidviz.plots.style import label_title
from covidviz.plots.zones import zone_diagram
from covidviz.scans.scan import Grey

Row = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ZoneFigures:
    """The lung diagram, and for each zone its name, its share and, if known, its volume."""

    diagram: Grey
    rows: list[Row]


def zone_figures(volumes: Volumes) -> ZoneFigures:
    """The opacity in each zone."""
    zones = {zone: volumes.zones[zone] for zone in ZONES}
    rows: list[Row] = [
        (_zone_title(zone), f"{amount.share:.1%}", _volume(amount.opacity, volumes))
        for zone, amount in zones.items()
    ]
    return ZoneFigures(zone_diagram([amount.share for amount in zones.values()]), rows)


def zone_changes(now: Volumes, before: Volumes) -> ZoneFigures:
    """How much more opacity each zone has than it had."""
    shares, rows = [], []
    for zone in ZONES:
        later, earlier = now.zones[zone], before.zones[zone]
        shares.append(later.share - earlier.share)
        volume = f"{signed(later.opacity - earlier.opacity, ',.0f')} mL"
        measured = now.in_millilitres and before.in_millilitres
        rows.append((_zone_title(zone), _points(shares[-1]), volume if measured else ""))
    return ZoneFigures(zone_diagram(shares), [*rows])


def volume_rows(volumes: Volumes) -> list[Row]:
    """The whole study's opacity, its two kinds and its lungs: name, share and volume."""
    total = volumes.total
    parts = {
        "Opacity": total.opacity,
        "Ground glass": total.ground_glass,
        "Consolidation": total.consolidation,
    }
    rows: list[Row] = [
        (name, f"{amount / total.lung:.1%}", _volume(amount, volumes))
        for name, amount in parts.items()
    ]
    return [*rows, ("Lungs", "", _volume(total.lung, volumes) or "size unknown")]


def change_rows(current: Diagnosis, prior: Diagnosis) -> list[Row]:
    """The first row holds the headings. A study's detail is its volumes, a film's its models."""
    now, before = current.reading, prior.reading
    assert now and before
    rows = [
        ("", "Prior", "Current", "Change"),
        ("Reading", before.finding, now.finding, ""),
        _score_row("Score", before.score, now.score),
    ]
    if current.opacity_share is not None and prior.opacity_share is not None:
        earlier, later = prior.opacity_share, current.opacity_share
        rows.append(("Share of lung", f"{earlier:.1%}", f"{later:.1%}", _points(later - earlier)))
    if not (current.volumes and prior.volumes):
        shared = (model for model in current.answers if model in prior.answers)
        return rows + [_model_row(model, current, prior) for model in shared]
    if current.volumes.in_millilitres and prior.volumes.in_millilitres:
        totals = prior.volumes.total, current.volumes.total
        for name, (earlier, later) in (
            ("Opacity", [total.opacity for total in totals]),
            ("Lungs", [total.lung for total in totals]),
        ):
            change = signed(round(later) - round(earlier), ",.0f")
            rows.append((name, f"{earlier:,.0f} mL", f"{later:,.0f} mL", f"{change} mL"))
    return rows


def signed(change: float, style: str) -> str:
    """With a true minus sign, and with no sign on what rounds to nothing."""
    size = f"{abs(change):{style}}"
    return size if size == f"{0:{style}}" else f"{'−' if change < 0 else '+'}{size}"


def _model_row(model: str, current: Diagnosis, prior: Diagnosis) -> Row:
    before, now = (statement(model, found.answers[model]) for found in (prior, current))
    if now.of_opacity:
        return _score_row(model_title(model), before.score, now.score)
    return model_title(model), label_title(before.label), label_title(now.label), ""


def _score_row(name: str, before: float, now: float) -> Row:
    change = signed(round(now, 2) - round(before, 2), ".2f")
    return name, score_text(before), score_text(now), change


def _zone_title(zone: str) -> str:
    return zone.replace("-", " ").capitalize()


def _volume(amount: float, volumes: Volumes) -> str:
    return f"{amount:,.0f} mL" if volumes.in_millilitres else ""


def _points(change: float) -> str:
    return f"{signed(100 * change, '.1f')} points"
