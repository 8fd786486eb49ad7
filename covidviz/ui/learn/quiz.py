"""Read first, then reveal."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from covidviz.datasets.labels import match_labels
from covidviz.diagnosis.diagnose import Diagnosis, diagnose_inspected
from covidviz.diagnosis.inspection import inspect
from covidviz.exports.pictures import heat_picture
from covidviz.exports.wording import model_title
from covidviz.models.families import shipped_classifiers
from covidviz.plots.style import label_title
from covidviz.scans.framing import shrink
from covidviz.scans.scan import Grey, Scan
from covidviz.ui.cards import model_cards
from covidviz.ui.charts import show_picture
from covidviz.ui.dataset_choice import PHANTOM_SETS, choose_dataset, opened
from covidviz.ui.feedback import plain, quiet, showing_errors
from covidviz.ui.gallery import scan_choices, usable_examples
from covidviz.ui.memory import remembered

_YOU = "You"


@dataclass(frozen=True)
class Question:
    load: Callable[[], Scan]
    label: str
    options: tuple[str, ...]
    credit: str = ""


@dataclass
class Quiz:
    questions: list[Question]
    answered: int = 0
    right: Counter[str] = field(default_factory=Counter)
    revealed: tuple[str, Diagnosis, list[Grey]] | None = None  # the call, the answers, heat maps

    def answer(self, question: Question, scan: Scan, call: str) -> None:
        inspection = inspect(scan)
        diagnosis = diagnose_inspected(scan.name, inspection)
        self.right[_YOU] += call == question.label
        for model, answer in diagnosis.answers.items():
            meant = match_labels([question.label], list(answer.probabilities))[question.label]
            self.right[model] += answer.label == meant
        self.answered += 1
        self.revealed = (
            call,
            diagnosis,
            [heat_picture(scan, inspection, x) for x in diagnosis.answers],
        )

    def go_on(self) -> None:
        self.revealed = None
        self.questions.append(self.questions.pop(0))


def quiz() -> None:
    examples = usable_examples()
    if examples and st.toggle("Use the examples, rather than a dataset", value=True):
        loaders = scan_choices()
        options = {
            x.modality: tuple(sorted({y.label for y in examples if y.modality == x.modality}))
            for x in examples
        }
        questions = [
            Question(loaders[x.title], x.label, options[x.modality], x.credit) for x in examples
        ]
        source: object = "examples"
    elif source := choose_dataset("quiz-dataset", default=next(iter(PHANTOM_SETS))):
        samples = [sample for sample in opened(source).readable if not sample.lungs_only]
        labels = tuple(sorted({sample.label for sample in samples}))
        held_out = [sample for sample in samples if sample.split != "train"]  # fair to the models
        questions = [Question(sample.scan, sample.label, labels) for sample in held_out or samples]
    if source and questions:
        _play(remembered("quiz", source, lambda: Quiz(random.sample(questions, len(questions)))))


@st.fragment
def _play(game: Quiz) -> None:
    question = game.questions[0]
    left, right = st.columns([5, 9], gap="medium")
    with showing_errors():
        scan = remembered("question", question, question.load)
        with left:
            show_picture(shrink(scan.pixels, 640))
            quiet(question.credit)
        with right:
            with st.container(horizontal=True):
                for player in (_YOU, *shipped_classifiers("cxr")):
                    st.metric(model_title(player), f"{game.right[player]} / {game.answered}")
            if game.revealed:
                _reveal(game, question)
            elif game.answered == len(game.questions):
                st.success("That was the last scan.")
            else:
                st.write("**What do you call this scan?**")
                with st.container(horizontal=True):
                    for label in question.options:
                        st.button(
                            plain(label_title(label)),
                            on_click=game.answer,
                            args=(question, scan, label),
                        )


def _reveal(game: Quiz, question: Question) -> None:
    assert game.revealed
    call, diagnosis, heat = game.revealed
    with st.container(horizontal=True, vertical_alignment="center"):
        verdict = st.success if call == question.label else st.warning
        verdict(plain(f"You said {label_title(call)}. The label is {label_title(question.label)}."))
        st.button("Next scan", type="primary", on_click=game.go_on)
    model_cards(diagnosis)
    for column, pixels in zip(st.columns(len(heat), gap="xsmall"), heat, strict=True):
        with column:
            show_picture(pixels)
