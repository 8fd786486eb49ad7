"""A CSV file as it was written or as a spreadsheet saved it."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from covidviz.datasets.names import tidy
from covidviz.errors import CovidvizError

# For each role of a column, its usual names. The first is the manifest's own, and always wins.
USUAL_NAMES = {
    "path": (
        *("path", "file", "filename", "filepath", "image", "imagename", "imagepath", "imagefile"),
        *("imageid", "imageindex", "img", "imgname", "imgpath", "xrayimagename"),
    ),
    "label": (
        *("label", "labels", "class", "classname", "classlabel", "finding", "findings"),
        *("findinglabel", "findinglabels", "diagnosis", "category", "target", "pathology"),
    ),
    "patient": ("patient", "patientid", "patientnumber", "subject", "subjectid", "pid", "caseid"),
    "split": ("split",),
    "source": ("source",),
    "lung_mask": ("lungmask",),
    "lesion_mask": ("lesionmask",),
    "opacity_share": ("opacityshare",),
    "view": ("view",),
}
_PICTURE = re.compile(r".+\.(png|jpe?g|dcm|tiff?|bmp|webp)", re.IGNORECASE)


def column_key(name: str) -> str:
    """The same for "Patient ID", "patient_id" and "patientId"."""
    return re.sub(r"[\W_]", "", tidy(name))


@dataclass(frozen=True, eq=False)
class Table:
    """Its header and its rows, each cell without the spaces around it."""

    path: Path
    columns: list[str]
    rows: dict[int, list[str]]  # by line number

    def cells(self, column: str) -> list[str]:
        """One column, from the top down."""
        number = self.columns.index(column)
        return [row[number] for row in self.rows.values()]

    def usual(self, role: str) -> list[str]:
        """The columns that are named as those of this role are."""
        own = [name for name in self.columns if column_key(name) == USUAL_NAMES[role][0]]
        return own or [name for name in self.columns if column_key(name) in USUAL_NAMES[role]]


def read_table(path: Path) -> Table:
    """A CSV file on disk, as `parse_table` reads it."""
    return parse_table(path, path.read_bytes())


def parse_table(path: Path, content: bytes) -> Table:
    """UTF-8 text with commas, semicolons, tabs or bars. `path` names it in messages."""
    try:
        return _parse(path, io.StringIO(content.decode("utf-8-sig"), newline="").readlines())
    except UnicodeDecodeError:
        raise CovidvizError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except csv.Error as error:
        raise CovidvizError(f"{path.name} can't be read as a table: {error}.") from None


def parse_share(cell: str, what: str) -> float:
    """A number from 0 to 1, which may be written as "0,25" or "25%"."""
    try:
        share = float(cell.removesuffix("%").replace(",", ".")) / (100 if "%" in cell else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise CovidvizError(f"the {what} '{cell}' is no number from 0 to 1.")
    return share


def _parse(path: Path, lines: list[str]) -> Table:
    start, delimiter, header = _find_header(lines)
    if not any(header):
        raise CovidvizError(f"{path.name} is empty.")
    if any(map(_PICTURE.fullmatch, header)):  # there is no header, and this is the first row
        header = [""] * len(header)
    else:
        start += 1
    keys = [*map(column_key, header)]
    if repeated := [
        name for name, key in zip(header, keys, strict=True) if key and keys.count(key) > 1
    ]:
        raise CovidvizError(f"{path.name} has the column '{repeated[0]}' twice.")

    rows, reader = {}, csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells, line = [cell.strip() for cell in row], start + reader.line_num
        if any(cells[len(header) :]):
            raise CovidvizError(
                f"{path.name}, line {line}: it has more cells than the header has columns."
            )
        if any(cells) and cells != header:
            rows[line] = cells + [""] * (len(header) - len(cells))
    return Table(path, [name or f"column {i}" for i, name in enumerate(header, 1)], rows)


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Of the first lines, the one with most usual names, or else the first with most cells."""
    usual = {name for names in USUAL_NAMES.values() for name in names}
    candidates = [
        (number, delimiter, [cell.strip() for cell in cells])
        for number, line in enumerate(lines[:20])
        for delimiter in ",;\t|"
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    ]

    def likeness(candidate: tuple[int, str, list[str]]) -> tuple[int, int]:
        cells = candidate[2]
        known = len(usual & {*map(column_key, cells)})
        # A header may leave its first cell empty, as pandas does above its index.
        return known * (len(cells) > 1), sum(map(bool, cells[1:]))

    return max(candidates, key=likeness, default=(0, ",", []))
