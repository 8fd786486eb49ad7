"""A dataset's graphs in the TU format that the GraphCovidNet paper uses."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from covidviz.datasets.samples import Sample
from covidviz.errors import CovidvizError
from covidviz.graphs.pixel_graph import PAPER_THRESHOLD, edge_graph
from covidviz.progress import track
from covidviz.storage import new_folder
from covidviz.tables import to_csv

PREFIX = "covidviz"


def write_tu(
    samples: Sequence[Sample],
    folder: Path,
    *,
    native: bool = False,
    threshold: int = PAPER_THRESHOLD,
    node_labels: bool = False,
) -> None:
    """Write a new folder of `covidviz_*.txt`, and `graphs.csv` to say which scan each graph is.

    `node_labels` adds the fifth file, which gives each node its image's class. That is the leak.
    """
    if folder.exists() and any(folder.iterdir()):
        raise CovidvizError(f"{folder} is not empty. Name a new folder.")
    labels = sorted({sample.label for sample in samples})
    first_node = 1
    with new_folder(folder) as draft:
        for number, sample in enumerate(track(samples, "Writing graphs"), 1):
            found = edge_graph(
                sample.scan().pixels if native else sample.square(), threshold=threshold
            )
            # The format counts graphs by their nodes and links, so a graph that has no link gets
            # one node with a loop. Otherwise every later graph would take the wrong label.
            features = found.features.tolist() or [0.0]
            links = (found.graph.edge_index() + first_node).T.tolist() or [[first_node] * 2]
            label = labels.index(sample.label)
            texts = {
                "A": "".join(f"{a}, {b}\n" for a, b in links),
                "graph_indicator": f"{number}\n" * len(features),
                "graph_labels": f"{label}\n",
                "node_attributes": "".join(f"{feature:.6f}\n" for feature in features),
                **({"node_labels": f"{label}\n" * len(features)} if node_labels else {}),
            }
            for name, text in texts.items():
                with (draft / f"{PREFIX}_{name}.txt").open("a") as file:
                    file.write(text)
            first_node += len(features)
        rows = [{"file": s.path.name, "label": s.label, "split": s.split} for s in samples]
        (draft / "graphs.csv").write_text(to_csv(rows), encoding="utf-8", newline="")


def tu_zip(samples: Sequence[Sample], *, node_labels: bool) -> bytes:
    """What `write_tu` writes, as a zip."""
    with tempfile.TemporaryDirectory() as scratch:
        write_tu(samples, Path(scratch, "graphs"), node_labels=node_labels)
        return Path(shutil.make_archive(f"{scratch}/graphs", "zip", scratch, "graphs")).read_bytes()
