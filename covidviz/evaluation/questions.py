"""Which classes are scored, and which of them each class of a dataset or a model counts as."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from covidviz.datasets.labels import match_labels, meaning_of
from covidviz.datasets.samples import Sample

Topic = Literal["opacity", "classes", "covid"]
TOPICS: tuple[Topic, ...] = get_args(Topic)
OPACITY = ("opacity", "clear")
COVID = ("covid", "non-covid")
SET_ASIDE = "none"  # given for a model's output that is none of the classes

_AS_OPACITY = {
    **dict.fromkeys(("covid", "pneumonia", "opacity"), "opacity"),
    **dict.fromkeys(("normal", "non-covid"), "clear"),
}
_AS_COVID = {"covid": "covid", **dict.fromkeys(("normal", "pneumonia", "non-covid"), "non-covid")}


def in_opacity_terms(classes: Sequence[str]) -> dict[str, str]:
    """The names that two classes have for "opacity" and "clear". Empty for any other classes."""
    names = {meaning_of(name): name for name in classes}
    if len(classes) != 2 or {*names} != {"opacity", "normal"}:
        return {}
    return {"opacity": names["opacity"], "clear": names["normal"]}


@dataclass(frozen=True)
class Question:
    """The classes that models are scored on."""

    classes: tuple[str, ...] | None = None  # by default, each model is scored on its own
    given: Mapping[str, str] = field(default_factory=dict)  # what the user says that a class means

    def counts_as(self, name: str, classes: Sequence[str]) -> str | None:
        """The one of `classes` that a name means, or None if that is unclear."""
        if name in classes:
            return name
        if own_words := in_opacity_terms(classes):
            return own_words.get(_AS_OPACITY.get(meaning_of(name) or "", ""))
        if self.classes == COVID:
            return _AS_COVID.get(meaning_of(name) or "")
        return match_labels([name], classes)[name]

    def match(self, samples: Sequence[Sample], classes: Sequence[str]) -> dict[str, str | None]:
        """For each class of the samples, what it counts as."""
        by_source = {(sample.source, sample.label) for sample in samples}
        meanings = {name: meaning_of(name) for _, name in sorted(by_source)}
        matched = {name: self.counts_as(self.given.get(name, name), classes) for name in meanings}
        if in_opacity_terms(classes):
            # Beside normal scans, "non-covid" is some other disease.
            with_normal = {source for source, name in by_source if meanings[name] == "normal"}
            for source, name in by_source:
                if source in with_normal and meanings[name] == "non-covid":
                    matched[name] = matched[name] if name in self.given else None
        return matched
