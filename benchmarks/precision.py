"""Whether 8 bits change a finding or a volume. Needs COVIDVIZ_DATA."""

from collections.abc import Callable
from unittest.mock import patch

from covidviz import settings
from covidviz.datasets.dataset import open_dataset
from covidviz.diagnosis.diagnose import diagnose
from covidviz.diagnosis.result import Diagnosis
from covidviz.models import checkpoints, eight_bits
from covidviz.scans.loader import open_paths


def _both_ways[Outcome](work: Callable[[], list[Outcome]]) -> list[tuple[Outcome, Outcome]]:
    outcomes = []
    for supported in (True, False):
        checkpoints._load_network.cache_clear()
        with patch.object(eight_bits, "is_supported", return_value=supported):
            outcomes.append(work())
    checkpoints._load_network.cache_clear()
    return list(zip(outcomes[0], outcomes[1], strict=True))


def _finding(found: Diagnosis) -> str:
    return found.reading.finding if found.reading else found.status


def findings(dataset: str) -> None:
    samples = [
        s for s in open_dataset([settings.find_dataset(dataset)]).readable if s.split == "test"
    ]
    pairs = _both_ways(lambda: [_finding(diagnose(s.scan(), models=())) for s in samples])
    same = sum(fast == exact for fast, exact in pairs)
    opposite = sum({*pair} == {"present", "absent"} for pair in pairs)
    print(f"| {dataset} | {same:,} of {len(pairs):,} the same | {opposite} opposite |", flush=True)


def volumes() -> None:
    folders = [settings.find_dataset("ct-studies"), settings.find_dataset("uploads") / "ct-series"]
    studies = open_paths(folders).entries
    for fast, exact in _both_ways(lambda: [diagnose(study, models=()) for study in studies]):
        assert fast.volumes and exact.volumes
        ours, true = fast.volumes.total, exact.volumes.total
        print(
            f"| {fast.name} | {_finding(fast)}, {_finding(exact)} | lung {ours.lung:,.0f} and "
            f"{true.lung:,.0f} mL | opacity {ours.opacity:.1f} and {true.opacity:.1f} mL |"
        )


def run() -> None:
    findings("cxr")
    findings("ct-opacity")
    volumes()
