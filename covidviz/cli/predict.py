"""`covidviz predict`."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covidviz.cli.terminal import remark, say
from covidviz.errors import CovidvizError
from covidviz.progress import advance
from covidviz.speed import lasting_imports
from covidviz.tables import to_csv

if TYPE_CHECKING:
    from covidviz.diagnosis.result import Diagnosis
    from covidviz.scans.scan import Entry


def add_to(commands: Any) -> None:
    """Add the command and its options."""
    parser = commands.add_parser("predict", help="read scans, folders of scans or CT series")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--modality", choices=["cxr", "ct"], help="default: detected")
    parser.add_argument(
        "--model", action="append", metavar="NAME", help="default: the shipped ones"
    )
    parser.add_argument(
        "--as-study",
        action="store_true",
        help="read numbered pictures of one size in one folder as the slices of one CT study",
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="one line of JSON per scan or series")
    output.add_argument("--csv", action="store_true", help="one row per scan or series")
    parser.add_argument(
        "--export",
        type=Path,
        metavar="FOLDER",
        help="write a PDF report, an annotated PNG and, for CT, the labels as NIfTI",
    )
    parser.add_argument("--title", help="of the reports (default: it holds the file's name)")
    parser.add_argument(
        "--export-dicom",
        action="store_true",
        help="with --export, add a DICOM segmentation and a secondary capture for PACS. They join "
        "the patient's study, and so carry its identifiers",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Print each scan's diagnosis. The status is 1 unless all were read and exported."""
    if options.export:
        options.export.mkdir(parents=True, exist_ok=True)  # fails before the long work, not after
    elif options.export_dicom or options.title:
        raise CovidvizError("--export-dicom and --title need --export FOLDER.")

    with lasting_imports():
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
    total, complete = len(opened.entries), True
    while opened.entries:  # taken off the list, so that a volume's memory is freed when it is done
        advance("Reading scans", len(rows), total)
        entry = opened.entries.pop(0)
        diagnosis = diagnose(entry, modality=options.modality, models=options.model)
        rows.append(as_row(diagnosis))
        if not options.csv:
            say(json.dumps(as_record(diagnosis)) if options.json else _describe(diagnosis))
        if options.export and diagnosis.reading:
            complete &= _export(entry, diagnosis, options)
    advance("Reading scans", total, total)
    if options.csv:
        sys.stdout.buffer.write(to_csv(rows).encode(errors="replace"))
    return 0 if complete and all(row["status"] == "ok" for row in rows) else 1


def _export(entry: "Entry", diagnosis: "Diagnosis", options: argparse.Namespace) -> bool:
    """Whether all that could be asked for was written."""
    from covidviz.exports.examination import Examination
    from covidviz.exports.files import default_title, exported, outer_name, write_exports
    from covidviz.exports.labels import UNEVEN_NOTE, is_uneven
    from covidviz.exports.report import unprintable
    from covidviz.exports.wording import IDENTIFIERS_NOTE

    examination, source, complete = Examination(entry, diagnosis), entry.name, True
    name = outer_name(source, lambda start: Path(start).is_file())
    title = options.title or default_title(name)
    files = exported(examination, title)
    notes = [UNEVEN_NOTE] if is_uneven(examination) else []
    if lacking := unprintable(title):
        notes.append(f"The report's font lacks these characters of its title: {lacking}")
    if options.export_dicom:
        from covidviz.exports.dicom import as_dicom

        try:
            made = as_dicom(examination, examination.opening_slice)
            files |= {f"-{ending}": content for ending, content in made.items()}
            notes.append(f"The .dcm files: {IDENTIFIERS_NOTE}")
        except CovidvizError as error:
            notes.append(f"No DICOM files were written for {source}. {error}")
            complete = not examination.is_dicom
    paths = write_exports(options.export, name, files)
    remark("\n".join([f"Wrote {', '.join(map(str, paths))}", *notes]))
    return complete


def _describe(found: "Diagnosis") -> str:
    from covidviz.exports import tables, wording

    if found.reading is None:
        return f"{found.name}\n  No reading. {found.reason}"
    score = wording.score_text(found.reading.score)
    lines = [
        found.name + (" (synthetic)" if found.synthetic else ""),
        f"{wording.QUESTION}: {found.reading.finding} (score {score})",
        *wording.reading_notes(found),
    ]
    if found.volumes:
        rows = tables.volume_rows(found.volumes) + tables.zone_figures(found.volumes).rows
        lines += (f"{name:<19} {share:>6} {volume:>9}".rstrip() for name, share, volume in rows)
    for name, answer in found.answers.items():
        said = wording.statement(name, answer)
        shares = ", ".join(f"{label} {p:.2f}" for label, p in said.classes.items())
        guess = f"{wording.KIND_CAVEAT.lower()}: " * said.guesses_kind
        lines.append(f"{name:<19} {said.label:<11} {guess}{shares}")
    return "\n  ".join(lines)
