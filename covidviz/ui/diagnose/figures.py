"""A study's zones, and the change since the prior."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from covidviz.diagnosis.volumes import Volumes
from covidviz.exports import tables
from covidviz.exports.examination import Examination, prior_notes
from covidviz.exports.wording import CHANGE_CAVEAT
from covidviz.plots.overlays import data_uri


def zones_card(volumes: Volumes) -> None:
    """A study's opacity by zone, and its totals."""
    st.html(f"""
<div class="box zones">
  <div class="name">Opacity by zone <span class="quiet">thirds, not lobes</span></div>
  {_lungs(tables.zone_figures(volumes))}{_table(tables.volume_rows(volumes))}
</div>""")


def change_card(current: Examination, prior: Examination, name: str) -> None:
    """The figures of the prior, whose `name` it gives, beside the current ones."""
    now, before, zones = current.diagnosis, prior.diagnosis, ""
    if now.volumes and before.volumes:
        zones = _lungs(tables.zone_changes(now.volumes, before.volumes))
    notes = " ".join(prior_notes(current, prior))
    st.html(f"""
<div class="box change">
  <div class="name">Change since the prior <span class="quiet">{escape(name)}</span></div>
  <div class="notes">{escape(notes)}</div>
  {_table(tables.change_rows(now, before))}{zones}
  <div class="quiet">{CHANGE_CAVEAT}</div>
</div>""")


def _lungs(figures: tables.ZoneFigures) -> str:
    """Each zone's figures stand beside it."""
    cells = "".join(
        f'<div title="{zone}"><b>{share}</b><small>{volume}</small></div>'
        for zone, share, volume in figures.rows
    )
    image = f'<img src="{data_uri(figures.diagram)}" alt="The lungs in six zones">'
    return f'<div class="lungs">{cells}{image}<i>R</i><i>L</i></div>'


def _table(rows: Sequence[tables.Row]) -> str:
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
