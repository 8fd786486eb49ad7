"""The sentences that the page and the printed report share."""

from covidviz.diagnosis.diagnose import Diagnosis
from covidviz.models.cards import Card
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import FAMILIES

_STRONGEST = "siamese-vgg16"
_ONLY_SOURCE_WITH_BOTH = "cohen"


def model_title(name: str) -> str:
    return FAMILIES[name].title if name in FAMILIES else name


def track_record(card: Card) -> str:
    parts = []
    for split, where in (("test", "test scans"), ("external", "from other hospitals")):
        if measured := card.headline(split):
            parts.append(
                f"{measured.figures['balanced_accuracy'].value:.0%} on {measured.scans:,} {where}"
            )
    return f"Balanced accuracy {', '.join(parts)}." if parts else "Its accuracy is not measured."


def reading_notes(diagnosis: Diagnosis) -> list[str]:
    notes = []
    if diagnosis.reading and diagnosis.reading.disagreement:
        notes.append("The models disagree on this scan.")
    if diagnosis.lesion_share is not None:
        notes.append(f"Lesions take up {diagnosis.lesion_share:.1%} of the lung.")
    if diagnosis.slices:
        scored = sum(one.reading is not None for one in diagnosis.slices)
        notes.append(f"{scored} of {len(diagnosis.slices)} slices show lung and were scored.")
    return [*notes, *_second_question(diagnosis), *diagnosis.notes]


def _second_question(diagnosis: Diagnosis) -> list[str]:
    """COVID-19 against other pneumonia, which an X-ray can barely tell."""
    answer = diagnosis.answers.get(_STRONGEST)
    if diagnosis.modality != "cxr" or not answer or not diagnosis.reading:
        return []
    if diagnosis.reading.finding == "absent":
        return []
    covid, other = answer.probabilities["covid"], answer.probabilities["pneumonia"]
    leaning = "COVID-19" if covid > other else "another pneumonia"
    note = f"Weak evidence on the kind: it leans to {leaning}"
    test = find_checkpoint(_STRONGEST, "cxr").card.figures.get("test", {})
    if measured := test.get(_ONLY_SOURCE_WITH_BOTH):
        auc = measured.figures["auc_covid_against_pneumonia"].value
        note += f"; within one source that call has an AUC of {auc:.2f}, where guessing gives 0.50"
    return [f"{note}."]


def percent(probability: float) -> str:
    """As HTML. Never 0% or 100%, which would claim a certainty that no model has."""
    return (
        "&lt;1%"
        if probability < 0.005
        else "&gt;99%"
        if probability >= 0.995
        else f"{probability:.0%}"
    )
