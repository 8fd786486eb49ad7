"""Labs train inside the server, so they take turns, and a class shares what has been trained."""

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from covidviz.datasets.samples import Sample
from covidviz.progress import advance

_MOST_KEPT = 16
_training = threading.Lock()
_outcomes: dict[Hashable, Any] = {}


def in_turn[Outcome](
    lab: Callable[..., Outcome], samples: Sequence[Sample], *settings: Hashable
) -> Outcome:
    """`lab(samples, *settings)`, once no other lab is training, unless it has been run already."""
    versions = tuple((sample, sample.path.stat().st_mtime_ns) for sample in samples)
    key = lab, hash(versions), settings
    while (outcome := _outcomes.get(key)) is None:
        if not _training.acquire(timeout=0.2):
            advance("Waiting for another lab to finish", 0, 1)  # a listener may end the wait
            continue
        try:
            if key not in _outcomes:
                _outcomes[key] = lab(samples, *settings)
            for oldest in list(_outcomes)[:-_MOST_KEPT]:
                del _outcomes[oldest]
        finally:
            _training.release()
    return outcome
