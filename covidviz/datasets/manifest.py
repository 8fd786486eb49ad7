"""Datasets whose scans are listed in a table."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from covidviz.datasets.columns import FOLDERS, NO, YES, ScanIndex, is_yes_or_no
from covidviz.datasets.names import parse_split, tidy
from covidviz.datasets.samples import SPLITS, Listing, Sample, Split, note_on
from covidviz.datasets.table import USUAL_NAMES, Table, column_key, parse_share
from covidviz.errors import CovidvizError

_NO_ID = {"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown"}


def read_manifest(
    table: Table,
    columns: Mapping[str, Sequence[str]],
    index: ScanIndex,
    in_folders: Mapping[Path, Sample],
    *,
    source: str,
    split: Split | None = None,
) -> Listing:
    """A sample for each row. What the table doesn't say comes from the scan's folders."""
    labels_of = _label_reader(table, columns["label"])
    samples, unlabelled = [], []
    for line, cells in table.rows.items():
        row = dict(zip(table.columns, cells, strict=False))
        said = {role: row.get(names[0], "") for role, names in columns.items()}
        try:
            if not said["path"] or (
                not said["label"] and column_key(columns["label"][0]) == "label"
            ):
                raise CovidvizError("it needs both a path and a label.")
            path = _locate(table, said, index)
            placed = in_folders.get(path) or Sample(path, "", source, str(path))
            labels = [placed.label] if columns["label"] == [FOLDERS] else labels_of(row)
            if len(labels) == 1 and labels[0]:
                samples.append(_sample(table, said, labels[0], placed, split))
            else:
                unlabelled.append(path)
        except CovidvizError as error:
            raise CovidvizError(f"{table.path.name}, line {line}: {error}") from None
    notes = note_on(unlabelled, "Scans with no class or several, left out")
    return Listing([*dict.fromkeys(samples)], notes)  # a table of boxes repeats a scan's row


def _label_reader(table: Table, names: Sequence[str]) -> Callable[[Mapping[str, str]], list[str]]:
    first, key = names[0], column_key(names[0])
    if names[1:]:
        if other := [name for name in names if not {*map(tidy, table.cells(name))} & (YES | NO)]:
            raise CovidvizError(
                f"Of several label columns each holds 0 or 1; '{other[0]}' doesn't."
            )
        return lambda row: [tidy(name) for name in names if tidy(row[name]) in YES]
    if (
        first in table.columns
        and key not in USUAL_NAMES["label"]
        and is_yes_or_no(table.cells(first))
    ):
        classes = dict.fromkeys(YES, tidy(first)) | dict.fromkeys(NO - {""}, f"no {tidy(first)}")
        return lambda row: [classes.get(tidy(row[first]), "")]
    if key == "label":
        return lambda row: [tidy(row[first])]
    return lambda row: [*map(tidy, row[first].split("|"))]  # as ChestX-ray14 joins findings


def _locate(table: Table, said: Mapping[str, str], index: ScanIndex) -> Path:
    """Relative to the table, or else the one scan of that name."""
    path = table.path.parent / said["path"].replace("\\", "/")
    if path.is_file():
        return path
    found = index.find(said["path"])
    hints = {tidy(said["label"]), tidy(said.get("split", ""))}
    likeness = {x: len(hints & {*map(tidy, x.parts)}) for x in found}
    most = max(likeness.values(), default=0)
    best = [x for x in found if likeness[x] == most]
    if best[1:]:
        raise CovidvizError(f"{len(best)} files are named '{said['path']}'. Give its folder too.")
    return best[0] if best else path


def _sample(
    table: Table, said: Mapping[str, str], label: str, placed: Sample, split: Split | None
) -> Sample:
    def file(role: str) -> Path | None:
        return table.path.parent / said[role].replace("\\", "/") if said.get(role) else None

    if said.get("split") and (split := parse_split(said["split"])) is None:
        raise CovidvizError(f"the split '{said['split']}' is none of {', '.join(SPLITS)}.")
    lungs_only = said.get("view", "").casefold() == "lungs"
    if lungs_only and not said.get("lung_mask"):
        raise CovidvizError("a scan whose view is 'lungs' needs a lung_mask.")
    patient = tidy(said.get("patient", ""))
    return Sample(
        path=placed.path,
        label=label,
        source=tidy(said.get("source", "")) or placed.source,
        patient=placed.patient if patient in _NO_ID else patient,
        split=split or (None if "split" in said else placed.split),
        lung_mask=file("lung_mask"),
        lesion_mask=file("lesion_mask"),
        opacity_share=_share(said.get("opacity_share", "")),
        lungs_only=lungs_only,
    )


def _share(cell: str) -> float | None:
    return None if cell.casefold() in _NO_ID else parse_share(cell, "opacity_share")
