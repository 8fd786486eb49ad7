"""`covidviz evaluate`."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covidviz.cli.dataset import DATASET_HELP, add_column_options, given_columns
from covidviz.cli.terminal import remark, renaming, say
from covidviz.errors import CovidvizError
from covidviz.tables import to_csv

if TYPE_CHECKING:
    from covidviz.evaluation.comparison import Comparison
    from covidviz.models.cards import Measured


def add_to(commands: Any) -> None:
    """Add the command and its options."""
    parser = commands.add_parser("evaluate", help="measure models on labelled scans")
    add = parser.add_argument
    add("datasets", nargs="+", type=Path, metavar="DATASET", help=DATASET_HELP)
    add(
        "--model",
        action="append",
        default=[],
        metavar="NAME",
        help="any checkpoint, such as reading or lung-finder (default: the shipped classifiers)",
    )
    add(
        "--predictions",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="an outside model's answers: a CSV file of paths and probabilities",
    )
    add("--template", action="store_true", help="print a file for --predictions to fill in")
    add(
        "--question",
        choices=["opacity", "classes", "covid"],
        help="score opacity against clear, the classes that the models share, or COVID-19 against "
        "the rest (default: each model's own classes)",
    )
    add("--modality", choices=["cxr", "ct"], help="default: detected")
    add(
        "--split",
        action="append",
        default=[],
        choices=["train", "val", "test", "external", "all"],
        help="default: test and external, or all of a dataset without splits",
    )
    add("--leave-out", action="append", default=[], metavar="NAME", help="a class or a source")
    add("--map", action="append", default=[], type=renaming, metavar="CLASS=LABEL")
    add("--include-seen", action="store_true", help="count scans that a model was trained on")
    add("--sensitivity", type=_share, metavar="SHARE", help="choose a threshold for it on val")
    add("--control", action="store_true", help="also measure with the lungs blacked out")
    add("--json", action="store_true", help="one line of JSON per model")
    add("--scans-csv", type=Path, metavar="FILE", help="write every scan's answers there")
    add("--write-card", action="store_true", help="store the figures in the model's card")
    add_column_options(parser)
    parser.set_defaults(run=run)


def _share(text: str) -> float:
    if not 0 < (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"'{text}' must be above 0 and at most 1, such as 0.9")
    return value


def run(options: argparse.Namespace) -> int:
    """Print each model's figures, or a template for an outside model."""
    if options.write_card and (options.include_seen or options.question or options.predictions):
        raise CovidvizError(
            "A card holds a stored model's figures on its own classes and on new scans, so "
            "--write-card can't go with --include-seen, --question or --predictions."
        )

    from covidviz.datasets.dataset import open_dataset
    from covidviz.datasets.table import read_table
    from covidviz.diagnosis.inspection import detect_modality
    from covidviz.evaluation.comparison import compare, find_models, with_question
    from covidviz.evaluation.predictions import template
    from covidviz.evaluation.questions import COVID, OPACITY
    from covidviz.evaluation.selection import select_scans

    tables = [read_table(path) for path in options.predictions]
    dataset = open_dataset(options.datasets, columns=given_columns(options))
    for text in dataset.remarks:
        remark(text)
    selection = select_scans(dataset, options.split, options.leave_out)
    if options.template:
        labels = sorted({sample.label for sample in selection.samples})
        classes = {"classes": labels, "covid": COVID}.get(options.question, OPACITY)
        rows = template([dataset.shown(path) for path in selection.paths], classes)
        sys.stdout.buffer.write(to_csv(rows).encode(errors="replace"))
        return 0

    remark(selection.note)
    modality = options.modality or detect_modality(selection.samples)
    models = find_models(options.model, tables, dataset, modality)
    comparison = compare(
        with_question(models, options.question, dict(options.map)),
        dataset,
        selection,
        modality,
        control=options.control,
        include_seen=options.include_seen,
    )
    for text in comparison.remarks():
        remark(text)
    _report(comparison, options)
    return 0


def _report(comparison: "Comparison", options: argparse.Namespace) -> None:
    from covidviz.evaluation.evaluate import write_figures
    from covidviz.evaluation.tables import scan_rows
    from covidviz.storage import write_atomically

    thresholds = comparison.thresholds(options.sensitivity) if options.sensitivity else {}
    for name, outcomes in comparison.outcomes.items():
        record = comparison.record(name)
        if not record["figures"]:
            remark(f"No scan is left to measure {name} on. --include-seen counts them all.")
        if name in thresholds:
            record["threshold"] = vars(thresholds[name])
        if options.write_card:
            (checkpoint,) = outcomes.measure.trained()
            write_figures(checkpoint, record["figures"], record["lungs_blacked_out"])
        say(json.dumps(record, default=lambda x: x.model_dump()) if options.json else _text(record))
    if options.scans_csv:
        write_atomically(
            options.scans_csv, to_csv(scan_rows(comparison)).encode("utf-8-sig", "replace")
        )


def _text(record: dict[str, Any]) -> str:
    name, lines = record["model"], []
    for title, key in ((name, "figures"), (f"{name}, lungs blacked out", "lungs_blacked_out")):
        lines += [title] * bool(record[key])
        for split, groups in record[key].items():
            for group, measured in groups.items():
                lines += _lines(f"{split}, {group}", measured)
    if threshold := record.get("threshold"):
        chosen_on = f"chosen on {threshold['positives']:,} positive scans of val"
        lines.append(f"{name}, from a score of {threshold['value']:.4g}, {chosen_on}")
        for split, measured in threshold["figures"].items():
            lines += _lines(split, measured)
    return "\n".join(lines)


def _lines(title: str, measured: "Measured") -> list[str]:
    figures = (f"    {name:<28} {figure:.3f}" for name, figure in measured.figures.items())
    return [f"  {title} ({measured.scans} scans)", *figures]
