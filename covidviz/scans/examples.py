"""Public example scans. Their licences keep them out of the package, so they are fetched."""

import csv
from dataclasses import dataclass
from pathlib import Path

import pooch

from covidviz import settings
from covidviz.errors import CovidvizError

_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Example:
    title: str
    file: str
    modality: str
    label: str
    credit: str
    licence: str
    url: str
    sha256: str

    @property
    def path(self) -> Path:
        return (settings.examples_folder() or settings.home() / "examples") / self.file

    def fetch(self) -> Path:
        if settings.examples_folder():
            if not self.path.is_file():
                raise CovidvizError(f"The folder in COVIDVIZ_EXAMPLES has no {self.file}.")
            return self.path
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        try:
            pooch.retrieve(
                self.url, self.sha256, self.file, self.path.parent, downloader=downloader
            )
        except OSError:
            raise CovidvizError("The example could not be downloaded. Try the phantom.") from None
        except ValueError:
            raise CovidvizError(
                "The download does not match its checksum, and was dropped."
            ) from None
        return self.path


def examples() -> list[Example]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as table:
        return [Example(**row) for row in csv.DictReader(table)]
