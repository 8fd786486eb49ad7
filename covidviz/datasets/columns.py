"""Which of a table's columns says what. Where that is unclear, the user is asked."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

from covidviz.datasets.labels import meaning_of
from covidviz.datasets.names import parse_split, tidy
from covidviz.datasets.table import USUAL_NAMES, Table, column_key
from covidviz.errors import CovidvizError

# The user's answers: a column's name for each role, and a file's name for "table".
Columns = Mapping[str, str]
NO_ANSWERS: Columns = MappingProxyType({})
FOLDERS = "folders"  # in place of a table or a label column: the classes are the folders
YES, NO = {"1", "1.0", "true", "yes"}, {"0", "0.0", "false", "no", ""}

_QUESTIONS = {
    "table": "Which table lists the scans?",
    "path": "Which column names the scans?",
    "label": "Which column holds the classes?",
    "patient": "Which column holds the patient?",
    "split": "Which column holds the split?",
}


class Unclear(CovidvizError):
    """A question about a dataset's table. The message says how to answer it in a command."""

    def __init__(self, role: str, options: Sequence[str], where: str) -> None:
        self.role, self.options = role, list(options)
        self.question = f"{where}: {_QUESTIONS[role]}"
        how = "--table NAME" if role == "table" else f"--column {role}=NAME"
        how += ", with commas between one-hot columns" * (role == "label")
        hint = " Or name the columns 'path' and 'label'." * (role in ("path", "label"))
        super().__init__(f"{self.question} Choose from {', '.join(options)}, as {how}.{hint}")


class ScanIndex:
    """Finds scans as tables name them: by any end of their path, with or without the suffix."""

    def __init__(self, root: Path, scans: Sequence[Path]) -> None:
        self.root, self.scans = root, scans

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], list[Path]]:
        """A whole path is also listed after "/", for cells that begin further up."""
        by_ending = defaultdict(list)
        for path in self.scans:
            folders = ["/", *map(tidy, path.relative_to(self.root).parts[:-1])]
            for name in {tidy(path.name), tidy(path.stem)}:
                for start in range(len(folders) + 1):
                    by_ending[*folders[start:], name].append(path)
        return by_ending

    def find(self, cell: str) -> list[Path]:
        """Every scan that a cell may mean."""
        parts = tuple(part for part in re.split(r"[/\\]", tidy(cell)) if part not in ("", "."))
        endings = [parts, *(("/", *parts[start:]) for start in range(1, len(parts)))]
        return next(filter(None, map(self._by_ending.get, endings)), [])

    def named_in(self, table: Table, column: str) -> set[Path]:
        """Every scan that some cell of a column may mean."""
        return {path for cell in {*table.cells(column)} for path in self.find(cell)}


def path_columns(table: Table, index: ScanIndex, given: Columns) -> list[str]:
    """The columns that may be the one that names the scans."""
    if "path" in given:
        return [name for name in table.columns if column_key(name) == column_key(given["path"])]
    usual = table.usual("path")
    for names in (usual, [name for name in table.columns if name not in usual]):
        counts = {name: len(index.named_in(table, name)) for name in names}
        if most := max(counts.values(), default=0):
            return [name for name, count in counts.items() if count > most / 2]
    return []


def choose_columns(
    table: Table, paths: Sequence[str], given: Columns, *, folder_classes: Sequence[str]
) -> dict[str, list[str]]:
    """The column of each role that the table has. Labels may have several, or `FOLDERS`."""
    if unknown := sorted({*given} - {*USUAL_NAMES, "table"}):
        raise CovidvizError(f"A column can't be '{unknown[0]}', only {', '.join(USUAL_NAMES)}.")
    found = {role: table.usual(role) for role in USUAL_NAMES} | {"path": [*paths]}
    found["split"] = found["split"] or [x for x in table.columns if _holds_splits(table.cells(x))]
    found |= {role: _named(table, name, role) for role, name in given.items() if role != "table"}
    for role, names in found.items():
        if len(names) > 1 and role not in given:
            raise Unclear(role, names, table.path.name)
    if not found["path"]:
        raise Unclear("path", table.columns, table.path.name)
    if not found["label"]:
        taken = {name for names in found.values() for name in names}
        free = [name for name in table.columns if name not in taken]
        found["label"] = _one_hot(table, free)
        if not found["label"] and any(map(meaning_of, folder_classes)) and folder_classes[1:]:
            found["label"] = [FOLDERS]
        if not found["label"]:
            options = free + [FOLDERS] * bool(folder_classes[1:])
            if not options:
                raise CovidvizError(f"{table.path.name} needs the columns 'path' and 'label'.")
            raise Unclear("label", options, table.path.name)
    return {role: names for role, names in found.items() if names}


def is_yes_or_no(cells: Sequence[str]) -> bool:
    """Whether a column holds only flags, such as 0 and 1, and some are set."""
    values = {cell.casefold() for cell in cells}
    return bool(values & YES) and values <= YES | NO


def _named(table: Table, answer: str, role: str) -> list[str]:
    by_key = {column_key(name): name for name in table.columns}
    if role == "label":
        by_key.setdefault(FOLDERS, FOLDERS)
    several = role == "label" and column_key(answer) not in by_key
    names = [name for name in (answer.split(",") if several else [answer]) if name.strip()]
    if missing := [name for name in names if column_key(name) not in by_key]:
        raise CovidvizError(
            f"{table.path.name} has no column '{missing[0]}', only {', '.join(table.columns)}."
        )
    return [by_key[column_key(name)] for name in names]


def _holds_splits(cells: Sequence[str]) -> bool:
    return any(cells) and all(map(parse_split, {*cells} - {""}))


def _one_hot(table: Table, columns: Sequence[str]) -> list[str]:
    """The yes-or-no columns, if they name findings and each row says yes to just one."""
    flags = [name for name in columns if is_yes_or_no(table.cells(name))]
    rows = zip(*map(table.cells, flags), strict=True)
    is_one_hot = all(sum(cell.casefold() in YES for cell in row) == 1 for row in rows)
    return flags if flags[1:] and is_one_hot and any(map(meaning_of, flags)) else []
