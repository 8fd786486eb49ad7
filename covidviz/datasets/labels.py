"""Matching a dataset's class names to a model's."""

import re
from collections.abc import Iterable, Sequence

_MEANINGS = [  # the first pattern found in a name decides
    ("pneumonia", r"(non|not|no)covid.*pneumonia"),
    ("non-covid", r"(non|not|no)covid|covid(19)?neg"),
    ("covid", r"covid|sarscov2"),
    (None, r"abnormal|unhealthy|(non|not|no)(pneumonia|normal)"),
    ("pneumonia", r"pneumonia"),
    ("normal", r"normal|healthy|nofinding"),
]


def match_labels(names: Iterable[str], labels: Sequence[str]) -> dict[str, str | None]:
    """For each of a dataset's class names the label that it means, or None if that is unclear."""

    def match(name: str) -> str | None:
        if name in labels:
            return name
        letters = re.sub(r"[\W_]", "", name.casefold())
        meaning = next((label for label, pattern in _MEANINGS if re.search(pattern, letters)), None)
        if meaning in ("normal", "pneumonia") and meaning not in labels:
            meaning = "non-covid"
        return meaning if meaning in labels else None

    return {name: match(name) for name in names}


def clear_class(names: Iterable[str]) -> str | None:
    """The one class name that stands for no finding, if there is one."""
    return next((name for name in ("normal", "non-covid") if name in {*names}), None)
