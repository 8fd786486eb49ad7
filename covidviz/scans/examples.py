"""Public example scans. Their licences keep them out of the package, so they are fetched."""

import csv
from dataclasses import dataclass
from pathlib import Path

import pooch

from covidviz import settings
from covidviz.errors import OF_THE_DISK, CovidvizError

_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Example:
    """One public scan, with its address, checksum and credit."""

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
        """Where the app looks for it."""
        return (settings.examples_folder() or settings.home() / "examples") / self.file

    def fetch(self) -> Path:
        """Its file, downloaded first unless a local folder of examples is set."""
        if settings.examples_folder():
            if not self.path.is_file():
                raise CovidvizError(f"The folder in COVIDVIZ_EXAMPLES has no {self.file}.")
            return self.path
        return self.save(self.path.parent)

    def save(self, folder: Path) -> Path:
        """Download it, unless `folder` holds a true copy already."""
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        try:
            pooch.retrieve(self.url, self.sha256, self.file, folder, downloader=downloader)
        except OSError as error:
            if error.errno in OF_THE_DISK:
                raise
            raise CovidvizError("The example could not be downloaded. Try the phantom.") from None
        except ValueError:
            raise CovidvizError(
                "The download does not match its checksum, and was dropped."
            ) from None
        return folder / self.file


def examples() -> list[Example]:
    """All of them, whether they are on this computer or not."""
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as table:
        return [Example(**row) for row in csv.DictReader(table)]
