"""Datasets listed in a CSV file."""

import csv
import re
from pathlib import Path

from covidviz.datasets.samples import SPLITS, Sample, Split
from covidviz.errors import CovidvizError

_SPLIT_SPELLINGS: dict[str, Split] = {
    **{split: split for split in SPLITS},
    "training": "train",
    "valid": "val",
    "validation": "val",
    "testing": "test",
}


def parse_split(text: str) -> Split | None:
    return _SPLIT_SPELLINGS.get(text.casefold())


def read_manifest(manifest: Path) -> list[Sample]:
    """Read a manifest as it was written or as a spreadsheet saved it."""
    try:
        lines = manifest.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError:
        raise CovidvizError(f"{manifest} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None

    start, delimiter = _find_header(manifest, lines)
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    columns = [_column_name(cell) for cell in next(rows)]
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise CovidvizError(f"{manifest} has the column '{repeated[0]}' twice.")
    samples = []
    for row in rows:
        cells = [cell.strip() for cell in row]
        if not any(cells) or [_column_name(cell) for cell in cells] == columns:
            continue
        try:
            if any(cells[len(columns) :]):
                raise CovidvizError("it has more cells than the header has columns.")
            samples.append(_sample(manifest, dict(zip(columns, cells, strict=False))))
        except CovidvizError as error:
            raise CovidvizError(f"{manifest}, line {start + rows.line_num}: {error}") from None
    return samples


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


def _find_header(manifest: Path, lines: list[str]) -> tuple[int, str]:
    for number, line in enumerate(lines[:20]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if {"path", "label"} <= {_column_name(cell) for cell in cells}:
                return number, delimiter
    raise CovidvizError(f"{manifest} needs a header row with the columns 'path' and 'label'.")


def _sample(manifest: Path, row: dict[str, str]) -> Sample:
    def file(column: str) -> Path | None:
        if not row.get(column):
            return None
        return manifest.parent / row[column].replace("\\", "/")

    path, lung_mask = file("path"), file("lung_mask")
    if path is None or not row.get("label"):
        raise CovidvizError("it needs both a path and a label.")
    split = parse_split(row.get("split", ""))
    if row.get("split") and split is None:
        raise CovidvizError(f"the split '{row['split']}' is none of {', '.join(SPLITS)}.")
    lungs_only = row.get("view", "").casefold() == "lungs"
    if lungs_only and lung_mask is None:
        raise CovidvizError("a scan whose view is 'lungs' needs a lung_mask.")
    return Sample(
        path=path,
        label=row["label"].casefold(),
        source=(row.get("source") or manifest.resolve().parent.name).casefold(),
        patient=row.get("patient", "").casefold() or str(path),
        split=split,
        lung_mask=lung_mask,
        lesion_mask=file("lesion_mask"),
        opacity_share=float(row["opacity_share"]) if row.get("opacity_share") else None,
        lungs_only=lungs_only,
    )
