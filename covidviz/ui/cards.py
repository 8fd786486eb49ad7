"""The reading's banner and the models' cards."""

from collections.abc import Mapping
from html import escape

import streamlit as st

from covidviz.diagnosis.diagnose import Diagnosis
from covidviz.diagnosis.reading import BLIND_SPOTS, QUESTIONS, combiner
from covidviz.exports.wording import model_title, percent, reading_notes, track_record
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import FAMILIES
from covidviz.plots.style import BLUE, GREY, ORANGE, label_colours, label_markup
from covidviz.scans.scan import MODALITY_NAMES


def reading_banner(diagnosis: Diagnosis) -> None:
    reading, modality = diagnosis.reading, diagnosis.modality
    assert reading and modality
    low, high = combiner(modality).band.tolist()
    scale = f"{BLUE} {low:.1%}, {GREY} {low:.1%} {high:.1%}, {ORANGE} {high:.1%}"
    tags = [MODALITY_NAMES[modality], *(["synthetic"] if diagnosis.synthetic else [])]
    st.html(f"""
<div class="reading {reading.finding}" role="status">
  <div class="verdict">
    <div class="finding">{QUESTIONS[modality]}: <b>{reading.finding}</b></div>
    <span class="quiet">{escape(diagnosis.name)}</span>
    {" ".join(f'<span class="tag">{tag}</span>' for tag in tags)}
  </div>
  <div>
    <div class="spread"><span>Calibrated probability</span><b>{percent(reading.score)}</b></div>
    <div class="gauge" style="background: linear-gradient(to right, {scale})">
      <i style="left: {reading.score:.1%}"></i>
    </div>
    <div class="spread quiet"><span>absent</span><span>inconclusive</span><span>present</span></div>
  </div>
  <div class="words quiet"><b>{escape(" ".join(reading_notes(diagnosis)))}</b> {BLIND_SPOTS}</div>
</div>""")


def probability_bars(probabilities: Mapping[str, float]) -> str:
    colours = label_colours(list(probabilities))
    rows = (
        f'<span>{label_markup(label)}</span><span class="track">'
        f'<i style="width: {p:.1%}; background: {colours[label]}"></i></span>'
        f"<span>{percent(p)}</span>"
        for label, p in probabilities.items()
    )
    return f'<div class="bars">{"".join(rows)}</div>'


def model_cards(diagnosis: Diagnosis) -> None:
    cards = []
    for name, answer in diagnosis.answers.items():
        card = find_checkpoint(name, diagnosis.modality).card
        remark = (
            FAMILIES[name].remark
            if name in FAMILIES
            else "Your model. It is no part of the reading."
        )
        cards.append(f"""
<div class="card">
  <div class="name">{escape(model_title(name))}</div>
  <div class="spread"><span class="answer">{label_markup(answer.label)}</span>
    <span class="quiet">{answer.seconds * 1000:,.0f} ms</span></div>
  {probability_bars(answer.probabilities)}
  <div class="quiet"><b>{remark}</b> {track_record(card)}</div>
</div>""")
    st.html(f'<div class="cards">{"".join(cards)}</div>')
