"""Who a scan belongs to: a table or a folder may say, and so may a DICOM header."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from covidviz.datasets.samples import Listing, Sample


def with_dicom_patients(samples: Sequence[Sample], keys: Sequence[str]) -> Listing:
    """Make one patient of all scans that a hashed DICOM id or their given patient links."""
    by_key = defaultdict(list)
    for sample, key in zip(samples, keys, strict=True):
        if key:
            by_key[sample.source, key].append(sample)
    sizes = Counter(sample.label for sample in samples)
    real = {key: x for key, x in by_key.items() if not _is_placeholder(x, sizes)}

    linked = DisjointSet((sample.source, sample.patient) for sample in samples)
    for (source, _), scans in real.items():
        for sample in scans:
            linked.merge((source, scans[0].patient), (source, sample.patient))
    names = {
        linked[source, first.patient]: first.patient if first.has_patient_id else f"dicom-{key}"
        for (source, key), (first, *_) in real.items()
    }
    note = "One DICOM patient id fills whole classes. It is taken for an anonymiser's, and ignored."
    return Listing(
        [replace(s, patient=names.get(linked[s.source, s.patient], s.patient)) for s in samples],
        [note] if len(real) < len(by_key) else [],
    )


def _is_placeholder(scans: Sequence[Sample], sizes: Counter[str]) -> bool:
    """Whether the id of these scans fills several classes, or one that has several patients."""
    whole = [x for x, count in Counter(s.label for s in scans).items() if count == sizes[x]]
    return len(whole) > 1 or bool(whole and len({s.patient for s in scans if s.has_patient_id}) > 2)


def apart_by_source(samples: Sequence[Sample]) -> list[Sample]:
    """Each source numbers its own patients, so an id that two of them use gets their names."""
    uses = Counter(x for x, _ in {(s.patient, s.source) for s in samples if s.has_patient_id})
    return [
        replace(s, patient=f"{s.source}/{s.patient}") if uses[s.patient] > 1 else s for s in samples
    ]
