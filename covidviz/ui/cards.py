"""The reading's banner and the models' cards."""

from collections.abc import Collection, Mapping
from html import escape
from math import ceil

import streamlit as st

from covidviz.diagnosis.reading import combiner
from covidviz.diagnosis.result import Diagnosis
from covidviz.exports import wording
from covidviz.exports.wording import percent, score_text
from covidviz.models.cards import Card
from covidviz.models.checkpoints import find_checkpoint
from covidviz.plots.style import BLUE, GREY, ORANGE, label_colours, label_markup
from covidviz.scans.scan import MODALITY_NAMES


def reading_banner(diagnosis: Diagnosis, name: str, left_out: Collection[int] = ()) -> None:
    """The finding, its score on a gauge, and the notes that go with it."""
    reading, modality = diagnosis.reading, diagnosis.modality
    assert reading and modality
    low, high = combiner(modality).band.tolist()
    scale = f"{BLUE} {low:.1%}, {GREY} {low:.1%} {high:.1%}, {ORANGE} {high:.1%}"
    tags = [MODALITY_NAMES[modality], *wording.tags(diagnosis)]
    notes = escape(" ".join(wording.reading_notes(diagnosis, left_out)))
    st.html(f"""
<div class="reading {reading.finding}" role="status">
  <div class="verdict">
    <div class="finding">{wording.QUESTION}: <b>{reading.finding}</b></div>
    <span class="quiet">{escape(name)}</span>
    {" ".join(f'<span class="tag">{tag}</span>' for tag in tags)}
  </div>
  <div class="score">
    <div class="spread"><span>Score</span><b>{escape(score_text(reading.score))}</b></div>
    <div class="gauge" style="background: linear-gradient(to right, {scale})">
      <i style="left: {reading.score:.1%}"></i>
    </div>
    <div class="spread quiet"><span>absent</span><span>inconclusive</span><span>present</span></div>
  </div>
  <div class="words"><b>{notes}</b> <span class="quiet">{wording.CAVEATS}</span></div>
</div>""")


def probability_bars(probabilities: Mapping[str, float], *, shipped: bool = True) -> str:
    """HTML: a bar for each label. A `shipped` CT model's labels get their meanings."""
    meant = wording.meanings(probabilities, shipped=shipped)
    colours = label_colours(list(meant.values()))
    rows = (
        f'<span>{label_markup(meant[label])}</span><span class="track">'
        f'<i style="width: {p:.1%}; background: {colours[meant[label]]}"></i></span>'
        f"<span>{escape(percent(p))}</span>"
        for label, p in probabilities.items()
    )
    return f'<div class="bars">{"".join(rows)}</div>'


def model_cards(diagnosis: Diagnosis, *, most_across: int = 4) -> None:
    """In rows of nearly equal length, which the cards stretch to fill."""
    count = max(len(diagnosis.answers), 1)
    across = ceil(count / ceil(count / most_across))
    cards = "".join(_card(name, diagnosis) for name in diagnosis.answers)
    st.html(f'<div class="cards" style="--across: {across}">{cards}</div>')


def _card(name: str, diagnosis: Diagnosis) -> str:
    said = wording.statement(name, diagnosis.answers[name])
    card = find_checkpoint(name, diagnosis.modality).card
    guess = f'<div class="guess">{wording.KIND_CAVEAT}</div>' if said.guesses_kind else ""
    return f"""
<div class="card">
  <div class="name">{escape(wording.model_title(name))}</div>
  <div class="spread">
    <span class="answer{" found" * (said.label == "opacity")}">{label_markup(said.label)}</span>
    <span class="quiet" title="Its score">{escape(score_text(said.score))}</span>
  </div>
  {guess}{probability_bars(said.classes, shipped=False)}
  <div class="quiet" title="{escape(wording.track_record(card, "auc"))}">
    {_short_record(card)} <b>{wording.model_remark(name)}</b>
  </div>
</div>"""


def _short_record(card: Card) -> str:
    parts = [
        f"{auc:.2f} {where}"
        for split, where in (("test", "test"), ("external", "outside"))
        if (auc := wording.headline_figure(card, split, "auc")) is not None
    ]
    return f"AUC {', '.join(parts)}." if parts else ""
