"""`covidviz dataset`, and the options of every command that opens a dataset."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covidviz.cli.terminal import renaming, say

if TYPE_CHECKING:
    from covidviz.datasets.dataset import Dataset
    from covidviz.datasets.samples import Sample

DATASET_HELP = "class folders, a zip or a CSV file"


def add_to(commands: Any) -> None:
    """Add the command and its options."""
    parser = commands.add_parser("dataset", help="audit labelled scans before training on them")
    add = parser.add_argument
    add("datasets", nargs="+", type=Path, metavar="PATH", help=DATASET_HELP)
    add("--leave-out", action="append", default=[], metavar="NAME", help="a class or a source")
    add("--merge", action="append", default=[], type=renaming, metavar="OLD=NEW")
    add("--json", action="store_true", help="print one object, which lists every scan")
    add_column_options(parser)
    parser.set_defaults(run=run)


def add_column_options(parser: argparse.ArgumentParser) -> None:
    """Add --table and --column, which answer questions about a dataset's table."""
    add = parser.add_argument_group("if a dataset's table is unclear").add_argument
    add("--table", metavar="NAME", help="the CSV file to read, or 'folders' for none")
    add(
        "--column",
        action="append",
        default=[],
        type=_role_and_name,
        metavar="ROLE=NAME",
        help="the column of the path, label, patient, split or source",
    )


def _role_and_name(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' must have the form ROLE=NAME")
    return role.strip().casefold(), name


def given_columns(options: argparse.Namespace) -> dict[str, str]:
    """Those answers, as `open_dataset` takes them."""
    return dict(options.column) | ({"table": options.table} if options.table else {})


def run(options: argparse.Namespace) -> int:
    """Print the audit."""
    from covidviz.datasets.dataset import open_dataset

    dataset = open_dataset(options.datasets, columns=given_columns(options))
    dataset = dataset.select(leave_out=options.leave_out, merge=dict(options.merge))
    say(json.dumps(_as_record(dataset)) if options.json else describe_audit(dataset))
    return 0


def describe_audit(dataset: "Dataset", *, with_obstacle: bool = True) -> str:
    """What the Train page's audit shows, as text."""
    from covidviz.datasets.audit import audit

    found = audit(dataset)
    width = max(map(len, found.counts))
    splits = next(iter(found.counts.values()))
    lines = [found.summary, f"  {'':<{width}}" + "".join(f"{split:>10}" for split in splits)]
    for label, row in found.counts.items():
        lines.append(f"  {label:<{width}}" + "".join(f"{count:>10,}" for count in row.values()))
    lines += found.notes + found.shortcut_check
    obstacles = [found.obstacle] if found.obstacle and with_obstacle else []
    lines += [f"Warning: {warning}" for warning in obstacles + found.warnings]
    lines += [f"Unreadable: {dataset.shown(path)}. {why}" for path, why in dataset.unreadable]
    repeats = [f"Copy: {dataset.shown(b.path)} of {dataset.shown(a.path)}" for a, b in found.copies]
    for items in (repeats, [f"In several splits: patient {x}" for x in found.crossing_patients]):
        lines += items[:5]
        if items[5:]:
            lines.append(f"  and {len(items) - 5:,} more, which `covidviz dataset --json` lists")
    return "\n".join(lines)


def _as_record(dataset: "Dataset") -> dict[str, Any]:
    from covidviz.datasets.audit import audit

    def scan(sample: "Sample") -> dict[str, Any]:
        path = str(dataset.shown(sample.path))
        patient = sample.patient if sample.has_patient_id else path
        known = {"label": sample.label, "patient": patient, "split": sample.split}
        return {"path": path, **known, "source": sample.source}

    found = audit(dataset)
    return {
        "scans": [*map(scan, dataset.samples)],
        "unreadable": [{"path": str(dataset.shown(x)), "reason": y} for x, y in dataset.unreadable],
        "set_aside": [scan(s) for s, x in zip(dataset.readable, dataset.leaks, strict=True) if x],
        "counts": found.counts,
        "copies": [[str(dataset.shown(s.path)) for s in pair] for pair in found.copies],
        "crossing_patients": found.crossing_patients,
        "border_accuracy": found.border_accuracy,
        "notes": found.notes,
        "warnings": [*filter(None, [found.obstacle]), *found.warnings],
    }
