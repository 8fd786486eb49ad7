"""`covidviz predict`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from covidviz.cli.terminal import remark, say
from covidviz.progress import advance
from covidviz.tables import to_csv


def add_to(commands: Any) -> None:
    parser = commands.add_parser("predict", help="read scans, folders of scans or CT series")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--modality", choices=["cxr", "ct"], help="default: detected")
    parser.add_argument(
        "--model", action="append", metavar="NAME", help="default: the shipped four"
    )
    parser.add_argument(
        "--as-study",
        action="store_true",
        help="read numbered pictures of one size in one folder as the slices of one CT study",
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="one line of JSON per scan or series")
    output.add_argument("--csv", action="store_true", help="one row per scan or series")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from covidviz.diagnosis.diagnose import diagnose
    from covidviz.diagnosis.records import as_record, as_row
    from covidviz.models.checkpoints import check_known
    from covidviz.scans.loader import open_paths

    for name in options.model or ():
        check_known(name)
    opened = open_paths(options.paths, as_study=options.as_study)
    for note in opened.notes:
        remark(note)
    rows: list[dict[str, Any]] = []
    total = len(opened.entries)
    while opened.entries:  # taken off the list, so that a volume's memory is freed when it is done
        advance("Reading scans", len(rows), total)
        diagnosis = diagnose(
            opened.entries.pop(0), modality=options.modality, models=options.model
        )
        rows.append(as_row(diagnosis))
        if not options.csv:
            record = as_record(diagnosis)
            say(json.dumps(record) if options.json else _describe(record))
    advance("Reading scans", total, total)
    if options.csv:
        sys.stdout.buffer.write(to_csv(rows).encode(errors="replace"))
    return 0 if all(row["status"] == "ok" for row in rows) else 1


def _describe(record: dict[str, Any]) -> str:
    from covidviz.diagnosis.reading import QUESTIONS

    if record["status"] != "ok":
        return f"{record['file']}\n  No reading. {record['reason']}"
    reading = record["reading"]
    lines = [
        record["file"] + (" (synthetic)" if record["synthetic"] else ""),
        f"{QUESTIONS[record['modality']]}: {reading['finding']} (probability "
        f"{reading['score']:.2f})",
        *record["notes"],
    ]
    if "lesion_share" in record:
        lines.append(f"Lung involved: {record['lesion_share']:.1%}")
    for name, answer in record["models"].items():
        shares = ", ".join(f"{label} {p:.2f}" for label, p in answer["probabilities"].items())
        lines.append(f"{name:<19} {answer['label']:<10} {shares}")
    return "\n  ".join(lines)
