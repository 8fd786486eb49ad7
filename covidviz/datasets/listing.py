"""From a folder or a table to its samples."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from covidviz.datasets.columns import (
    FOLDERS,
    Columns,
    ScanIndex,
    Unclear,
    choose_columns,
    path_columns,
)
from covidviz.datasets.folders import read_folders
from covidviz.datasets.labels import meaning_of
from covidviz.datasets.manifest import read_manifest
from covidviz.datasets.names import split_within, tidy
from covidviz.datasets.samples import Listing, note_on
from covidviz.datasets.scan_files import scans_among
from covidviz.datasets.table import Table, column_key, read_table
from covidviz.errors import CovidvizError
from covidviz.scans.files import files_under, is_clutter

_MOST_TABLES = 30  # nearest the top; more are notes on single scans


def list_dataset(path: Path, given: Columns, source: str) -> Listing:
    """`path` is a table or a folder. `source` is for the scans whose own isn't named."""
    own = path if path.is_file() else None if "table" in given else _find_manifest(path)
    chosen = own and read_table(own)
    if chosen and not given and (listing := _read_as_it_stands(chosen, source)):
        return listing

    root = path.parent if path.is_file() else path
    files = files_under(root)
    scans, notes = scans_among(files)
    index, by_folder = ScanIndex(root, scans), read_folders(root, scans, source)
    classes = sorted({sample.label for sample in by_folder.samples})
    tables, faults = ([chosen], []) if chosen else _find_tables(files, index, given, classes)
    if not tables:
        return Listing(by_folder.samples, notes + by_folder.notes + faults)

    samples = []
    for table in tables:
        paths = path_columns(table, index, given) or table.usual("path")
        columns = choose_columns(table, paths, given, folder_classes=classes)
        placed = {sample.path: sample for sample in by_folder.samples}
        if columns["label"] == [FOLDERS]:
            notes += by_folder.notes
        elif not any(map(meaning_of, classes)):  # they are no classes, so hold no patients either
            placed = {x: replace(s, source=source, patient=str(x)) for x, s in placed.items()}
        split = split_within(tidy(table.path.stem))[0] if tables[1:] else None
        listing = read_manifest(table, columns, index, placed, source=source, split=split)
        read = "; ".join(f"{role} from '{', '.join(names)}'" for role, names in columns.items())
        notes += [f"Read in {table.path.name}: {read}.", *listing.notes]
        samples += listing.samples
    named = {x for table in tables for x in _named_by(table, index, given)}
    named |= {x for s in samples for x in (s.path, s.lung_mask, s.lesion_mask) if x}
    notes += note_on([x for x in scans if x not in named], "Pictures in no row, passed over")
    missing = [sample.path for sample in samples if not sample.path.is_file()]
    if len(samples) / 2 < len(missing) < len(samples):  # only part of a large set was fetched
        notes += note_on(missing, "Rows whose file isn't here, passed over")
        samples = [sample for sample in samples if sample.path.is_file()]
    return Listing(samples, notes)


def _read_as_it_stands(table: Table, source: str) -> Listing | None:
    """A manifest with its own column names and true paths needs no search of its folder."""
    if not {"path", "label"} <= {*map(column_key, table.columns)}:
        return None
    columns = choose_columns(table, table.usual("path"), {}, folder_classes=())
    listing = read_manifest(table, columns, ScanIndex(table.path.parent, ()), {}, source=source)
    found = sum(sample.path.is_file() for sample in listing.samples)
    return listing if found >= len(listing.samples) / 2 else None


def _find_manifest(folder: Path) -> Path | None:
    """In the folder, or in a folder that only wraps it."""
    entries = [entry for entry in folder.iterdir() if not is_clutter(entry.name)]
    for entry in entries:
        if entry.name.casefold() == "manifest.csv":
            return entry
    folders = [entry for entry in entries if entry.is_dir() and not entry.is_symlink()]
    return _find_manifest(folders[0]) if len(folders) == 1 else None


def _named_by(table: Table, index: ScanIndex, given: Columns) -> set[Path]:
    return {x for name in path_columns(table, index, given) for x in index.named_in(table, name)}


def _find_tables(
    files: Sequence[Path], index: ScanIndex, given: Columns, classes: Sequence[str]
) -> tuple[list[Table], list[str]]:
    """The table that names the scans, or one for each split; or else why none is used."""
    found = sorted((x for x in files if x.suffix.casefold() in (".csv", ".tsv")), key=_depth)
    by_name = {x.relative_to(index.root).as_posix(): x for x in found[:_MOST_TABLES]}
    if wanted := given.get("table"):
        if wanted != FOLDERS and wanted not in by_name:
            raise Unclear("table", [*by_name, FOLDERS], f"There is no {wanted}")
        return [read_table(by_name[wanted])] if wanted != FOLDERS else [], []

    named, faults = {}, []
    for path in by_name.values():
        try:
            table = read_table(path)
        except CovidvizError as error:
            if not any(map(meaning_of, classes)):  # the classes may well be in this table
                raise CovidvizError(f"{error} Or pass it over with --table {FOLDERS}.") from None
            faults.append(f"Passed over a table. {error}")
        else:
            if scans := _named_by(table, index, given):
                named[table] = scans
            else:
                faults.append(f"{path.name} names none of the scans, and is passed over.")

    by_split = [table for table in named if split_within(tidy(table.path.stem))[0]]
    splits = {split_within(tidy(table.path.stem))[0] for table in by_split}
    most = max(map(len, named.values()), default=0)
    tables = [table for table in named if len(named[table]) > most / 2]
    if len(by_split) == len(splits) > 1 and {*tables} <= {*by_split}:
        return by_split, []
    if most < len(index.scans) / 2 and classes[1:] and any(map(meaning_of, classes)):
        return [], faults + [f"{x.path.name} names few scans, and is passed over." for x in named]
    if tables[1:]:
        names = [table.path.relative_to(index.root).as_posix() for table in tables]
        raise Unclear("table", names + [FOLDERS] * bool(classes[1:]), index.root.resolve().name)
    return tables, faults


def _depth(path: Path) -> int:
    return len(path.parts)
