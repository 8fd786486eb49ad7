"""`covidviz.predict`."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from covidviz.cli.terminal import remark
from covidviz.diagnosis.diagnose import diagnose
from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import check_known
from covidviz.notebook.arguments import Models, as_names, as_paths, check_modality
from covidviz.notebook.arrays import entry_of
from covidviz.notebook.bars import showing_progress
from covidviz.notebook.result import Result
from covidviz.progress import track
from covidviz.scans.loader import open_paths
from covidviz.scans.scan import Entry, Modality, unreadable


def predict(
    scans: Any,
    *,
    models: Models | None = None,
    modality: Modality | None = None,
    as_study: bool = False,
) -> Any:
    """Read a path, a study's folder, an array or a Pillow image, and return its `Result`.

    A list gives a list, and so does a folder or zip of several scans. A bad scan never raises: its
    result has no `reading`, and a `reason`. The options are those of `covidviz predict`.
    """
    names = as_names(models)
    for name in names:
        check_known(name)
    check_modality(modality)
    is_list = isinstance(scans, Sequence | Iterator) and not isinstance(scans, str | bytes)
    with showing_progress():
        entries = [
            entry
            for number, given in enumerate(scans if is_list else [scans], 1)
            for entry in _entries(given, f"image {number}", modality, as_study)
        ]
        results = [
            Result(**vars(diagnose(entry, modality=modality, models=names or None)), entry=entry)
            for entry in track(entries, "Reading scans")
        ]
    return results if is_list or len(results) != 1 else results[0]


def _entries(given: Any, name: str, modality: Modality | None, as_study: bool) -> list[Entry]:
    if isinstance(given, str | os.PathLike):
        opened = open_paths(as_paths(given), as_study=as_study)
        for note in opened.notes:
            remark(note)
        return opened.entries
    try:
        return [entry_of(given, name, modality)]
    except CovidvizError as error:
        return [unreadable(name, error)]
