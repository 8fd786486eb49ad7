"""Step 10: read first, then reveal."""

from dataclasses import dataclass
from html import escape

import streamlit as st

from covidviz.datasets.labels import clear_class
from covidviz.diagnosis.inspection import Inspection, inspect
from covidviz.diagnosis.result import Diagnosis, diagnose_inspected
from covidviz.exports.pictures import model_heat
from covidviz.exports.wording import HEAT_CAVEAT, model_title, score_text, statement
from covidviz.lessons.quiz import Question, Quiz, warmest_place
from covidviz.plots.overlays import painted
from covidviz.plots.style import label_title
from covidviz.scans.framing import shrink
from covidviz.scans.scan import Floats, Scan
from covidviz.ui.charts import show_picture
from covidviz.ui.dataset_choice import PHANTOM_SETS, choose_dataset, opened
from covidviz.ui.feedback import plain, quiet, showing_errors
from covidviz.ui.gallery import scan_choices, usable_examples
from covidviz.ui.learn.parts import is_refused
from covidviz.ui.memory import remembered

_YOU, _READING = "You", "The reading"
_CALLS = {True: "opacity", False: "no opacity"}


@dataclass
class _Table:
    game: Quiz


@dataclass(frozen=True)
class _Verdicts:
    inspection: Inspection
    diagnosis: Diagnosis | None
    heat: dict[str, Floats]  # by model


def quiz() -> None:
    """The game, on the examples or on a dataset."""
    uses_examples = bool(usable_examples()) and st.toggle(
        "Use the examples, rather than a dataset",
        True,
        key="quiz-examples",
        persist_state="session",
    )
    source, pool = ("examples", _example_questions()) if uses_examples else _dataset_questions()
    if pool:
        table = remembered("learn-quiz", source, lambda: _Table(Quiz.drawn_from(pool)))
        _play(table, pool)


def _example_questions() -> list[Question]:
    loaders = scan_choices()
    return [
        Question(
            loaders[x.title],
            x.label,
            clear_class([x.label]) is None,
            f"Source: {x.credit} (licence: {x.licence}).",
        )
        for x in usable_examples()
    ]


def _dataset_questions() -> tuple[object, list[Question]]:
    choice, meaning = st.columns(2)
    with choice:
        path = choose_dataset("quiz-dataset", default=next(iter(PHANTOM_SETS)))
    if path is None:
        return None, []
    samples = [sample for sample in opened(path).readable if not sample.lungs_only]
    labels = sorted({sample.label for sample in samples})
    clear = meaning.multiselect(
        "Classes with clear lungs",
        labels,
        clear_class(labels),
        key=f"quiz-clear-{path}",
        persist_state="session",
    )
    if not samples:
        st.info("The quiz needs whole scans, and these are cut to the lungs.")
    elif not clear:
        st.info("The class names don't say which scans have clear lungs. Choose those classes.")
        return None, []
    held_out = [sample for sample in samples if sample.split != "train"]  # fair to the models
    pool = [Question(x.scan, x.label, x.label not in clear) for x in held_out or samples]
    return (path, {*clear}), pool


def _play(table: _Table, pool: list[Question]) -> None:
    game = table.game
    number, question = game.number, game.questions[game.number]
    left, right = st.columns([4, 9], gap="medium")
    scan = None
    with left, showing_errors():
        scan = remembered("learn-question", question, question.load)
        show_picture(shrink(scan.pixels, 640), f"Scan {number + 1} of {len(game.questions)}")
    call = game.calls.get(number, {}).get(_YOU)
    with right:
        # No button takes the place of another, where a double click would hit it.
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Is there an opacity in the lungs?**", width="content")
            for opacity, words in _CALLS.items():
                st.button(
                    label_title(words),
                    key=f"quiz-call-{id(game)}-{number}-{opacity}",
                    disabled=call is not None or scan is None,
                    on_click=game.call,
                    args=(number, _YOU, opacity),
                )
            st.space("stretch")
            if call is not None or scan is None:
                _way_on(table, pool)
        if scan and call is not None:
            _reveal(game, scan, call)
            with left:
                quiet(question.credit)
        _scores(game, over=game.on_last and call is not None)


def _way_on(table: _Table, pool: list[Question]) -> None:
    game = table.game
    key = f"quiz-on-{id(game)}-{game.number}"
    if game.on_last:
        again = table, "game", Quiz.drawn_from(pool)
        st.button("Play again", key, type="primary", on_click=setattr, args=again)
    else:
        st.button("Next scan", key, type="primary", on_click=game.go_on, args=(game.number,))


def _judge(scan: Scan) -> _Verdicts:
    inspection = inspect(scan)
    if inspection.refusal:
        return _Verdicts(inspection, None, {})
    diagnosis = diagnose_inspected(scan.name, inspection)
    return _Verdicts(
        inspection, diagnosis, {x: model_heat(inspection, x) for x in diagnosis.answers}
    )


def _reveal(game: Quiz, scan: Scan, call: bool) -> None:
    question = game.questions[game.number]
    # The models are scored before anything more is drawn, as a click ends the run at that point.
    verdicts = remembered("learn-verdicts", scan, lambda: _judge(scan))
    inspection, found = verdicts.inspection, verdicts.diagnosis
    said = {model: statement(model, x) for model, x in found.answers.items()} if found else {}
    if found and found.reading:
        finding = found.reading.finding
        game.call(
            game.number, _READING, None if finding == "inconclusive" else finding == "present"
        )
        for model, words in said.items():
            game.call(game.number, model, words.label == _CALLS[True])

    (st.success if call == question.has_opacity else st.warning)(
        plain(
            f"You said {_CALLS[call]}. The scan is labelled "
            f"“{label_title(question.label)}”, which counts as {_CALLS[question.has_opacity]}."
        )
    )
    if is_refused(inspection, "this scan") or not (found and found.reading):
        return
    for column, (model, heat) in zip(
        st.columns(len(said), gap="xsmall"), verdicts.heat.items(), strict=True
    ):
        with column:
            answer = plain(f"{said[model].label}, {score_text(said[model].score)}")
            caption = f"**{model_title(model)}**  \n{answer}"
            show_picture(painted(inspection.picture(scan), heat=heat), caption)
    leader, heat = next(iter(verdicts.heat.items()))
    reason = "found little evidence of an opacity, so its map stays cool"
    if said[leader].label == _CALLS[True] and heat.any():
        place = warmest_place(heat, inspection.lungs, upright=inspection.modality == "cxr")
        reason = f"found its evidence mostly {place}"
    st.write(
        f"The reading: **{found.reading.finding}**. {model_title(leader)} {reason}. The patient's "
        f"right is the picture's left. {HEAT_CAVEAT}"
    )


def _scores(game: Quiz, *, over: bool) -> None:
    if not (scores := game.scores()):
        return
    if over:
        right, called = scores[_YOU]
        st.subheader(f"That was the last scan. You had {right} of {called} right.", anchor=False)
    names = "".join(f"<th>{escape(model_title(player))}</th>" for player in scores)
    counts = "".join(f"<td>{right} / {called}</td>" for right, called in scores.values())
    st.html(f'<table class="tally scores"><tr>{names}</tr><tr>{counts}</tr></table>')
