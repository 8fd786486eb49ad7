"""What a class name means, and matching a dataset's class names to a model's."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

# "negative" is free of one disease, or of one that isn't named. "normal" is free of all.
Meaning = Literal["covid", "non-covid", "pneumonia", "opacity", "normal", "negative"]

_TERMS = {  # found even where words run together, as in "noncovid"
    "covid": r"covid ?(19)?|sars ?cov ?2|corona( ?virus)?|(2019 ?)?ncov\b",
    "pneumonia": r"p?neumoni(as?|e)",
    "opacity": r"opacit(y|ies)",
    "finding": r"findings?|abnormalit(y|ies)|patholog(y|ies)|diseases?",
}
_DISEASES = (
    r"pneumonia|tb|tuberculosis|infect(ion|ed)|lesions?|tumou?rs?|cancer|nodules?|effusion"
    r"|pneumothorax"
)
_NOT = r"non|not|no|without|neg|negative( for)?|free of"
_ABSENT = r"neg|negatives?|free|absent|excluded|ruled out|false"
_DOUBT = r"suspect\w*|possibl\w*|probabl\w*|post|like|vs|or|ab ?normal\w*|un ?healthy"
_NORMAL = r"normal(s|es?)?|healthy|clear|unremarkable|san[oa]s?"


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])(?!V)", " ", re.sub(r"\s*-$|\(-\)|-ve\b", " neg", name))
    plain = unicodedata.normalize("NFKD", spaced.casefold()).encode("ascii", "ignore").decode()
    text = re.sub(r"[\W_]+", " ", plain)
    for term, pattern in _TERMS.items():
        text = re.sub(pattern, f" {term} ", text)
    return " ".join(text.split())


def meaning_of(name: str) -> Meaning | None:
    """What a class name says of its scans, or None if that is unclear."""
    text = _words(name)

    def has(pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", text))

    def take_denial(term: str) -> bool:
        nonlocal text
        denial = rf"\b(({_NOT}) (lung )?({term})|({term}) ((rt |pcr |test )*({_ABSENT})|no$))\b"
        text, count = re.subn(denial, "", text)
        return count > 0

    no_covid, no_finding = take_denial("covid"), take_denial("finding|opacity")
    no_disease = take_denial(_DISEASES)
    if re.fullmatch(r"(\d+ )?(neg|negatives?|controls?)( (cases|group|controls?))?", text):
        return "non-covid" if no_covid else "negative"
    if has(f"{_NOT}|{_ABSENT}|{_DOUBT}"):
        return None
    if has(f"covid|opacity|{_DISEASES}"):
        if has(_NORMAL) or no_finding or no_disease:
            return None
        found: tuple[Meaning, ...] = ("covid", "pneumonia", "opacity")
        return next(filter(has, found), None)
    if has(_NORMAL) or no_finding:
        return "normal"
    return "non-covid" if no_covid else "negative" if no_disease else None


def match_labels(names: Iterable[str], labels: Sequence[str]) -> dict[str, str | None]:
    """For each of a dataset's class names the label that it means, or None if that is unclear."""

    def labelled(meaning: Meaning | None) -> list[str]:
        if meaning in ("normal", "non-covid"):
            return [label for label in labels if meaning_of(label) == meaning]
        # A label that says more, such as "viral pneumonia", doesn't stand for all of its kind.
        return [label for label in labels if _words(label) == meaning != "negative"]

    def match(name: str) -> str | None:
        if name in labels:
            return name
        if name == "opacity" and {*labels} == {"covid", "non-covid"}:
            return "covid"  # the CT models' word for it
        meaning = meaning_of(name)
        found = labelled(meaning) or (labelled("non-covid") if meaning == "normal" else [])
        return found[0] if len(found) == 1 else None

    return {name: match(name) for name in names}


def clear_class(names: Iterable[str]) -> str | None:
    """The one class name that stands for no finding, if there is one."""
    meanings = {name: meaning_of(name) for name in names}
    for meaning in ("normal", "negative", "non-covid"):
        if found := [name for name in meanings if meanings[name] == meaning]:
            return found[0] if len(found) == 1 else None
    return None
