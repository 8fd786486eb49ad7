"""The real scans under COVIDVIZ_DATA that several benchmarks read."""

from covidviz import settings
from covidviz.datasets.dataset import open_dataset
from covidviz.datasets.samples import Sample, Split
from covidviz.diagnosis.result import Diagnosis
from covidviz.scans.loader import open_paths
from covidviz.scans.scan import Entry


def samples_of(dataset: str, split: Split) -> list[Sample]:
    return [s for s in open_dataset([settings.find_dataset(dataset)]).readable if s.split == split]


def whole_studies() -> list[Entry]:
    folders = [settings.find_dataset("ct-studies"), settings.find_dataset("uploads") / "ct-series"]
    return open_paths(folders).entries


def finding_of(found: Diagnosis) -> str:
    """Or why there is none."""
    return found.reading.finding if found.reading else found.status
