"""A dataset's scans on the path that an upload takes, with the slow steps cached on disk.

Only datasets come this way. A scan dropped for diagnosis is never written anywhere.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covidviz.datasets.samples import Sample
from covidviz.diagnosis.answers import Answer, ask, find_lesions, lesion_share
from covidviz.diagnosis.inspection import Inspection, features_of, inspect, lungs_of
from covidviz.diagnosis.reading import evidence
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.families import INPUT_CHECK, LESION_FINDER, LUNG_FINDER
from covidviz.progress import track
from covidviz.scans.framing import content_box, to_square
from covidviz.scans.scan import Floats, Grey, Mask, Modality
from covidviz.storage import cached_arrays


def _cached(
    checkpoint: Checkpoint, inputs: Sequence[NDArray[Any]], compute: Callable[[], NDArray[Any]]
) -> NDArray[Any]:
    digest = hashlib.sha256(b"".join(array.tobytes() for array in inputs)).hexdigest()
    return cached_arrays(checkpoint.stamp, digest, lambda: [compute()])[0]


def cached_lungs(square: Grey, modality: Modality) -> Mask:
    finder = find_checkpoint(LUNG_FINDER, modality)
    return _cached(finder, [square], lambda: lungs_of(square, modality))


def _cached_features(square: Grey) -> Floats:
    return _cached(find_checkpoint(INPUT_CHECK, None), [square], lambda: features_of(square))


def cached_answer(checkpoint: Checkpoint, inspection: Inspection) -> Answer:
    probabilities = _cached(
        checkpoint,
        [inspection.square, inspection.lungs, np.array(inspection.masked)],
        lambda: np.array([*ask(checkpoint, inspection).probabilities.values()]),
    )
    return Answer(dict(zip(checkpoint.card.spec.labels, probabilities.tolist(), strict=True)), 0)


def cached_lesions(inspection: Inspection) -> Mask:
    finder = find_checkpoint(LESION_FINDER, "ct")
    return _cached(finder, [inspection.square, inspection.lungs], lambda: find_lesions(inspection))


def cached_evidence(members: Sequence[str], inspection: Inspection) -> list[float]:
    answers = {
        name: cached_answer(find_checkpoint(name, inspection.modality), inspection)
        for name in members
        if name != LESION_FINDER
    }
    has_lesions = LESION_FINDER in members
    share = lesion_share(cached_lesions(inspection), inspection.lungs) if has_lesions else None
    return evidence(members, answers, share)


def inspect_sample(sample: Sample, modality: Modality | None) -> Inspection:
    """The lungs are the finder's even where a mask is given, since an upload comes without one."""
    scan = sample.scan()
    if sample.lungs_only:
        box, lungs = content_box(scan.pixels), sample.mask(sample.lung_mask)
        return Inspection(box, to_square(scan.pixels, box), modality or "cxr", lungs, masked=True)
    return inspect(scan, modality, describe=_cached_features, find=cached_lungs)


def refusals(samples: Sequence[Sample], modality: Modality) -> list[tuple[Sample, str]]:
    """The samples that the input check would refuse, and why."""
    checked = ((s, inspect_sample(s, modality).refusal) for s in track(samples, "Checking scans"))
    return [(sample, refusal) for sample, refusal in checked if refusal]


def detect_modality(samples: Sequence[Sample]) -> Modality:
    """What most of a spread of the samples are."""
    spread = samples[:: max(1, len(samples) // 9)]
    return Counter(inspect_sample(sample, None).modality for sample in spread).most_common(1)[0][0]
