"""`covidviz graph`."""

import argparse
import json
from pathlib import Path
from typing import Any

from covidviz.cli.dataset import add_column_options, given_columns
from covidviz.cli.terminal import say
from covidviz.errors import CovidvizError


def add_to(commands: Any) -> None:
    """Add the command and its options."""
    parser = commands.add_parser("graph", help="turn a scan, or a dataset, into Prewitt graphs")
    add = parser.add_argument
    add("path", type=Path, metavar="FILE", help="a scan; with --tu, a dataset")
    add("--native", action="store_true", help="keep the file's size, rather than 224 x 224")
    add("--threshold", type=int, default=128, help="the least edge strength of a node (1 to 255)")
    add("--json", action="store_true", help="print the counts as JSON")
    add("--edges", type=Path, metavar="PNG", help="write the edge map")
    add("--graphml", type=Path, metavar="FILE", help="write the graph")
    add("--tu", type=Path, metavar="FOLDER", help="write the dataset in the paper's TU format")
    add("--node-labels", action="store_true", help="with --tu: also write the paper's label leak")
    add_column_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Count or write one scan's graph, or export a dataset's."""
    from covidviz.graphs.pixel_graph import edge_graph
    from covidviz.graphs.writers import graphml
    from covidviz.scans.framing import to_square
    from covidviz.scans.loader import load_scan
    from covidviz.scans.pictures import as_png

    if not 1 <= options.threshold <= 255:
        raise CovidvizError("The threshold must be from 1 to 255.")
    if options.tu:
        return _export(options)
    if options.path.is_dir():
        raise CovidvizError("This is a folder. Give one scan, or add --tu to export a dataset.")
    pixels = load_scan(options.path).pixels
    found = edge_graph(pixels if options.native else to_square(pixels), threshold=options.threshold)
    if options.edges:
        options.edges.write_bytes(as_png(found.edges))
    if options.graphml:
        options.graphml.write_text(graphml(found), encoding="utf-8")

    height, width = found.edges.shape
    nodes, links = found.graph.node_count, found.graph.directed_edge_count
    record = {
        "file": str(options.path),
        "width": width,
        "height": height,
        "nodes": nodes,
        "directed_edges": links,
        "edge_map_sum": int(found.edges.sum()),
        "min_feature": round(float(found.features.min()), 4) if nodes else None,
        "max_feature": round(float(found.features.max()), 4) if nodes else None,
    }
    summary = (
        f"{options.path}: {width} x {height} pixels, {nodes:,} nodes, {links:,} directed edges"
    )
    say(json.dumps(record) if options.json else summary)
    return 0


def _export(options: argparse.Namespace) -> int:
    from covidviz.datasets.dataset import open_dataset
    from covidviz.datasets.export import write_tu

    samples = open_dataset([options.path], columns=given_columns(options)).readable
    write_tu(
        samples,
        options.tu,
        native=options.native,
        threshold=options.threshold,
        node_labels=options.node_labels,
    )
    say(f"Wrote {len(samples):,} graphs to {options.tu}.")
    return 0
