"""`covidviz evaluate`."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covidviz.cli.dataset import DATASET_HELP, add_column_options, given_columns
from covidviz.cli.terminal import remark, renaming, say
from covidviz.errors import CovidvizError

if TYPE_CHECKING:
    from covidviz.models.cards import Figures


def add_to(commands: Any) -> None:
    parser = commands.add_parser("evaluate", help="measure stored models on labelled scans")
    add = parser.add_argument
    add("datasets", nargs="+", type=Path, metavar="DATASET", help=DATASET_HELP)
    add(
        "--model",
        action="append",
        metavar="NAME",
        help="any checkpoint, such as reading or lung-finder (default: the shipped classifiers)",
    )
    add("--modality", choices=["cxr", "ct"], help="default: detected")
    add(
        "--split",
        action="append",
        choices=["train", "val", "test", "external", "all"],
        help="default: test and external",
    )
    add("--leave-out", action="append", default=[], metavar="NAME", help="a class or a source")
    add("--map", action="append", default=[], type=renaming, metavar="CLASS=LABEL")
    add("--control", action="store_true", help="also measure with the lungs blacked out")
    add("--json", action="store_true", help="one line of JSON per model")
    add("--write-card", action="store_true", help="store the figures in the model's card")
    add_column_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from covidviz.datasets.dataset import open_dataset, select
    from covidviz.diagnosis.inspection import detect_modality
    from covidviz.evaluation.evaluate import in_splits, observe, relabel, write_figures
    from covidviz.evaluation.measures import ClassifierMeasure, ControlMeasure, measure_for
    from covidviz.models.checkpoints import find_checkpoint
    from covidviz.models.families import shipped_classifiers

    dataset = open_dataset(options.datasets, columns=given_columns(options))
    for note in dataset.notes:
        remark(note)
    for path, reason in dataset.unreadable:
        remark(f"Skipped {dataset.shown(path)}. {reason}")
    samples = in_splits(select(dataset.readable, leave_out=options.leave_out), options.split)
    modality = options.modality or detect_modality(samples)

    for name in options.model or shipped_classifiers(modality):
        checkpoint = find_checkpoint(name, modality)
        measure = measure_for(checkpoint)
        labelled = relabel(samples, measure.labels(), dict(options.map))
        measures = [measure]
        if options.control and isinstance(measure, ClassifierMeasure):
            measures.append(ControlMeasure(checkpoint))
        outcomes, *controls = observe(measures, labelled, checkpoint.card.spec.modality)
        if not outcomes.samples:
            raise CovidvizError(f"None of these scans can be used to measure {name}.")
        figures, control = outcomes.figures(), controls[0].figures() if controls else {}
        if seen := int(outcomes.seen_in_training().sum()):
            remark(f"{seen} of these scans look like ones that {name} was trained on.")
        if options.write_card:
            write_figures(checkpoint, figures, control)
        if options.json:
            record = {"model": name, "modality": modality, "seen_in_training": seen}
            record |= {"figures": figures, "lungs_blacked_out": control}
            say(json.dumps(record, default=lambda measured: measured.model_dump()))
        else:
            say(_describe(name, figures))
            if control:
                say(_describe(f"{name}, lungs blacked out", control))
    return 0


def _describe(title: str, figures: "Figures") -> str:
    lines = [title]
    for split, groups in figures.items():
        for group, measured in groups.items():
            lines.append(f"  {split}, {group} ({measured.scans} scans)")
            lines += (f"    {name:<28} {figure:.3f}" for name, figure in measured.figures.items())
    return "\n".join(lines)
