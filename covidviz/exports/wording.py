"""The words that the page, the command line and the exports share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import groupby

from covidviz.diagnosis.answers import Answer
from covidviz.diagnosis.result import Diagnosis
from covidviz.models.cards import Card
from covidviz.models.families import FAMILIES

QUESTION = "Lung opacity"
CAVEATS = (
    "The score assumes that half of all scans have a finding. A tumour or fluid can be taken for "
    "pneumonia. No other disease is looked for, and early infection often shows nothing."
)
KIND_CAVEAT = "Weak guess at the kind"
HEAT_CAVEAT = "A heat map shows where a model looked, not where disease is."
CHANGE_CAVEAT = "Breath, position and technique change these figures too."
IDENTIFIERS_NOTE = (
    "A segmentation and a secondary capture, marked as not for clinical use. They join the "
    "patient's study, and so carry its identifiers, such as the name and the date of birth."
)

# The shipped CT models keep these labels for the programs that read them, but answer this.
_CT_MEANINGS = {"covid": "opacity", "non-covid": "no opacity"}
_XRAY_LABELS = {"covid", "normal", "pneumonia"}


def model_title(name: str) -> str:
    """A shipped model's title, or the name of the user's own."""
    return FAMILIES[name].title if name in FAMILIES else name


def model_remark(name: str) -> str:
    """What is said beside a model's answer, if anything."""
    return FAMILIES[name].remark if name in FAMILIES else "Yours, and no part of the reading."


def meanings(labels: Collection[str], *, shipped: bool = True) -> dict[str, str]:
    """What each of a model's labels stands for. A user's own classes mean what they say."""
    is_ct = shipped and {*labels} == {*_CT_MEANINGS}
    return _CT_MEANINGS if is_ct else {label: label for label in labels}


@dataclass(frozen=True)
class Statement:
    """One model's answer as it is shown."""

    label: str  # "opacity", "no opacity", or a class of the user's own
    score: float  # for opacity, or else for that class
    classes: Mapping[str, float]
    guesses_kind: bool = False

    @property
    def of_opacity(self) -> bool:
        """Whether it says "opacity" or "no opacity", and names no class."""
        return self.label in ("opacity", "no opacity")


def statement(model: str, answer: Answer) -> Statement:
    """It leads with what a scan can show. Which infection that is, a model can barely tell."""
    meant = meanings(answer.probabilities, shipped=model in FAMILIES)
    classes = {meant[label]: share for label, share in answer.probabilities.items()}
    guesses_kind = "normal" in classes and {*classes} <= _XRAY_LABELS
    if not guesses_kind and meant is not _CT_MEANINGS:
        return Statement(answer.label, classes[answer.label], classes)
    score = answer.finding_probability
    return Statement("opacity" if score >= 0.5 else "no opacity", score, classes, guesses_kind)


def track_record(card: Card, figure: str = "balanced_accuracy") -> str:
    """`figure` is "balanced_accuracy" or "auc"."""
    title, style = ("AUC", ".2f") if figure == "auc" else ("Balanced accuracy", ".0%")
    parts = [
        f"{measured.figures[figure].value:{style}} on {measured.scans:,} {where}"
        for split, where in (("test", "test scans"), ("external", "from other hospitals"))
        if (measured := card.headline(split)) and figure in measured.figures
    ]
    return f"{title} {', '.join(parts)}." if parts else "Its accuracy is not measured."


def headline_figure(card: Card, split: str, figure: str) -> float | None:
    """One figure of a split, if it was measured."""
    measured = card.headline(split)
    return measured.figures[figure].value if measured and figure in measured.figures else None


def pair_record(card: Card) -> str:
    """How far a Siamese model's "same class" can be trusted, if that was measured."""
    auc = headline_figure(card, "test", "verification_auc")
    if auc is None:
        return ""
    return f"On pairs of test scans, “same class” has an AUC of {auc:.2f}; guessing gives 0.50."


def tags(diagnosis: Diagnosis) -> list[str]:
    """What a reading is of, beyond its modality."""
    return ["whole study"] * bool(diagnosis.slices) + ["synthetic"] * diagnosis.synthetic


def reading_notes(diagnosis: Diagnosis, left_out: Collection[int] = ()) -> list[str]:
    """The sentences that go with a reading."""
    notes = []
    if diagnosis.reading and diagnosis.reading.disagreement:
        notes.append("The models disagree on this scan.")
    if diagnosis.opacity_share is not None:
        notes.append(f"Opacity takes up {diagnosis.opacity_share:.1%} of the lung.")
    if diagnosis.slices:
        scored = sum(one.reading is not None for one in diagnosis.slices)
        notes.append(f"{scored} of {len(diagnosis.slices)} slices were scored.")
    if left_out:
        notes.append(f"Left out by the reader: {slice_numbers(left_out)}.")
    return [*notes, *diagnosis.notes]


def slice_numbers(numbers: Collection[int]) -> str:
    """As people count them: "slices 3 to 5, 9"."""
    ranked = enumerate(sorted(numbers))
    runs = [[n + 1 for _, n in run] for _, run in groupby(ranked, lambda x: x[1] - x[0])]
    listed = ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else f"{run[0]}" for run in runs)
    return f"slice{'s' if len(numbers) > 1 else ''} {listed}"


def score_text(score: float) -> str:
    """Never 0 or 1, which would claim a certainty that no model has."""
    return "<0.01" if score < 0.005 else ">0.99" if score >= 0.995 else f"{score:.2f}"


def percent(probability: float) -> str:
    """Never 0% or 100%, for the same reason."""
    return (
        "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"
    )
