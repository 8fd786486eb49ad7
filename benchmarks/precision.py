"""Whether 8 bits change a finding or a volume. Needs COVIDVIZ_DATA."""

from collections.abc import Callable
from unittest.mock import patch

from benchmarks.real_scans import finding_of, samples_of, whole_studies
from covidviz.diagnosis.diagnose import diagnose
from covidviz.models import checkpoints, eight_bits


def _both_ways[Outcome](work: Callable[[], list[Outcome]]) -> list[tuple[Outcome, Outcome]]:
    outcomes = []
    for supported in (True, False):
        checkpoints._load_network.cache_clear()
        with patch.object(eight_bits, "is_supported", return_value=supported):
            outcomes.append(work())
    checkpoints._load_network.cache_clear()
    return list(zip(outcomes[0], outcomes[1], strict=True))


def findings(dataset: str) -> None:
    samples = samples_of(dataset, "test")
    pairs = _both_ways(lambda: [finding_of(diagnose(s.scan(), models=())) for s in samples])
    same = sum(fast == exact for fast, exact in pairs)
    opposite = sum({*pair} == {"present", "absent"} for pair in pairs)
    print(f"| {dataset} | {same:,} of {len(pairs):,} the same | {opposite} opposite |", flush=True)


def volumes() -> None:
    studies = whole_studies()
    for fast, exact in _both_ways(lambda: [diagnose(study, models=()) for study in studies]):
        assert fast.volumes and exact.volumes
        ours, true = fast.volumes.total, exact.volumes.total
        print(
            f"| {fast.name} | {finding_of(fast)}, {finding_of(exact)} | lung {ours.lung:,.0f} and "
            f"{true.lung:,.0f} mL | opacity {ours.opacity:.1f} and {true.opacity:.1f} mL |"
        )


def run() -> None:
    findings("cxr")
    findings("ct-opacity")
    volumes()
