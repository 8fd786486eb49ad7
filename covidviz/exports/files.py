"""Naming exports, and writing them to a folder."""

import itertools
import re
from collections.abc import Callable, Mapping
from pathlib import Path, PurePath

from covidviz.exports.examination import Examination
from covidviz.exports.labels import as_nifti
from covidviz.exports.pictures import annotated_png, outlined
from covidviz.exports.report import report
from covidviz.storage import write_atomically

_LONGEST_STEM = 50  # characters, of up to four bytes each


def outer_name(name: str, was_given: Callable[[str], bool]) -> str:
    """The name of the file that holds a scan, or of a study's folder, without any path.

    What lies inside a zip is cut off, as a PACS puts the patient's name there. So is the part in
    square brackets that tells a file's series and frames apart.
    """
    starts = [name[: cut.start()] for cut in re.finditer(r"[/\\]| \[|$", name)]
    folder = re.sub(r"( \[[^][]*\])+$", "", name)
    return PurePath(next(filter(was_given, starts), folder)).name or "scan"


def default_title(name: str) -> str:
    """Of a report, until the user gives another."""
    return f"covidviz report: {name}"


def exported(examination: Examination, title: str) -> dict[str, bytes]:
    """The exports that hold no identifiers, by the end of their names."""
    number = examination.opening_slice
    picture = outlined(examination, number)
    files = {
        ".pdf": report(examination, title=title, picture=picture, number=number),
        "-annotated.png": annotated_png(picture, examination, None),
    }
    if examination.whole.modality == "ct":
        files["-labels.nii.gz"] = as_nifti(examination)
    return files


def write_exports(folder: Path, name: str, files: Mapping[str, bytes]) -> list[Path]:
    """Under one stem that is still free for all of them, so that nothing is ever overwritten."""
    stem = re.sub(r"(\.[A-Za-z]\w{1,4}|\.gz){1,2}$", "", name)
    stem = re.sub(r"[^\w.-]+", "_", stem).lstrip(".-")[:_LONGEST_STEM] or "scan"
    stems = (f"{stem}-{number}" if number > 1 else stem for number in itertools.count(1))
    options = ([folder / f"{stem}{ending}" for ending in files] for stem in stems)
    paths = next(paths for paths in options if not any(path.exists() for path in paths))
    for path, content in zip(paths, files.values(), strict=True):
        write_atomically(path, content)
    return paths
