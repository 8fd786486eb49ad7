from collections import Counter

import cv2
import numpy as np
import pytest
from torch_geometric.io import read_tu_data

from benchmarks.files import picture, zipped
from covidviz.datasets.audit import audit
from covidviz.datasets.dataset import open_dataset, select
from covidviz.datasets.export import PREFIX, write_tu
from covidviz.datasets.labels import match_labels
from covidviz.datasets.splits import patient_folds
from covidviz.datasets.store import store_zip, stored_datasets
from covidviz.errors import CovidvizError
from covidviz.graphs.pixel_graph import edge_graph
from covidviz.scans.files import File


def blob(seed, size=64):
    coarse = np.random.default_rng(seed).integers(30, 220, (20, 20), dtype=np.uint8)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)


def write(root, files):
    for number, (name, content) in enumerate(files.items()):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(picture(blob(number)) if content is None else content)
    return root


def labels(dataset):
    return Counter(sample.label for sample in dataset.readable)


@pytest.mark.parametrize(
    "layout",
    [
        "{label}/{n}.png",
        "wrap/Data/{label}/{n}",
        "train/{label}/{n}.png",
        "set/{label}/images/{n}.png",
        "{label}/patient{n}/a.png",
    ],
)
def test_class_folders_in_their_usual_layouts(tmp_path, layout):
    files = {
        layout.format(label=label, n=n): None
        for n, label in enumerate(["COVID", "covid", "Clear", "Clear"])
    }
    mask = (
        layout.format(label="covid", n=9).rpartition("/")[0].removesuffix("/images")
        + "/masks/9.png"
    )
    clutter = {
        mask: None,
        "__MACOSX/a/b.png": None,
        "x/.ipynb_checkpoints/a.png": None,
        "docs/notes.txt": b"hi",
        "Thumbs.db": b"x",
    }
    assert labels(open_dataset([write(tmp_path / "d", files | clutter)])) == {
        "covid": 2,
        "clear": 2,
    }


PLAIN = "path,label,patient,split\nimages/a.png,covid,p1,train\nimages/b.png,normal,p2,test\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace(",", ";").replace("\n", "\r\n"),
        PLAIN.replace(",", "\t"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        "My scans,,,\n\n" + PLAIN.replace("\n", ",\n,,,,\n"),
        PLAIN.replace("path,label", "Path , LABEL")
        .replace("covid", " COVID ")
        .replace("test", "Test"),
        PLAIN.replace("/", "\\"),
    ],
)
def test_a_manifest_as_a_spreadsheet_saves_it(tmp_path, text):
    write(tmp_path, {"images/a.png": None, "images/b.png": None, "Manifest.csv": text.encode()})
    found = [
        (s.path.name, s.label, s.patient, s.split)
        for s in open_dataset([tmp_path / "Manifest.csv"]).readable
    ]
    assert found == [("a.png", "covid", "p1", "train"), ("b.png", "normal", "p2", "test")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,kind\na,b", "columns 'path' and 'label'"),
        (b"path,label,split\na.png,covid,later", "line 2: the split 'later'"),
        (b"path,label\na.png,", "line 2: it needs both"),
        (b"path,label\na.png,covid,mild", "more cells"),
        (b"path,label,label\na.png,covid,normal", "'label' twice"),
        ("path,label\na.png,é".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_manifest_names_its_cause(tmp_path, content, cause):
    with pytest.raises(CovidvizError, match=cause):
        open_dataset([write(tmp_path / "d", {"a.png": None, "manifest.csv": content})])


def test_unreadable_and_missing_files_are_listed_and_skipped(tmp_path):
    manifest = b"path,label\na.png,x\nempty.png,x\ngone.png,y\n"
    dataset = open_dataset(
        [write(tmp_path / "d", {"a.png": None, "empty.png": b"", "manifest.csv": manifest})]
    )
    assert [path.name for path, _ in dataset.unreadable] == ["empty.png", "gone.png"]
    assert labels(dataset) == {"x": 1}


def test_splits_are_stratified_and_keep_copies_together(tmp_path):
    files = {
        f"{label}/{n}.png": picture(blob(n + 100 * i))
        for i, label in enumerate("ab")
        for n in range(20)
    }
    files |= {
        f"a/copy{n}.jpg": picture(
            cv2.resize(blob(n), (200, 200), interpolation=cv2.INTER_CUBIC), "JPEG", quality=95
        )
        for n in range(20)
    }
    dataset = open_dataset([write(tmp_path / "d", files)])
    splits = {(s.label, s.path.stem): s.split for s in dataset.samples}
    assert all(splits["a", str(n)] == splits["a", f"copy{n}"] for n in range(20))
    assert Counter(s.split for s in dataset.samples if s.label == "b") == {
        "train": 14,
        "val": 3,
        "test": 3,
    }
    found = audit(dataset)
    assert len(found.copies) == 20 and any("no patient ids" in text for text in found.warnings)


def test_what_leaks_across_given_splits_is_set_aside(tmp_path):
    rows = "a,x,p1,train\nb,x,p1,test\nc,y,p2,train\nd,y,p3,val\ne,y,p4,train"
    files = dict.fromkeys("abe") | dict.fromkeys("cd", picture(blob(50)))
    dataset = open_dataset(
        [
            write(
                tmp_path / "d",
                files | {"manifest.csv": f"path,label,patient,split\n{rows}".encode()},
            )
        ]
    )
    assert [sample.path.name for sample in dataset.samples] == ["b", "d", "e"]
    assert audit(dataset).crossing_patients == ["p1"]


def test_the_audit_finds_a_border_that_gives_the_class_away(tmp_path):
    files = {
        f"{label}/{n}.png": picture(np.pad(blob(n + level), 6, constant_values=level))
        for label, level in (("a", 60), ("b", 180))
        for n in range(20)
    }
    found = audit(open_dataset([write(tmp_path / "d", files)]))
    assert found.border_accuracy == 1 and any("border alone" in text for text in found.warnings)


def test_folds_keep_a_patient_whole(phantoms):
    folds = patient_folds(open_dataset([phantoms]).readable, 3)
    assert sum(len({sample.patient for sample in fold}) for fold in folds) == 12
    assert all(Counter(s.label for s in fold) == {"covid": 8, "normal": 8} for fold in folds)


def test_classes_are_left_out_and_merged(tmp_path):
    samples = open_dataset([write(tmp_path / "d", {f"{x}/1.png": None for x in "abc"})]).readable
    assert [s.label for s in select(samples, leave_out=["A"], merge={"c": "b"})] == ["b", "b"]
    with pytest.raises(CovidvizError, match="named 'typo'"):
        select(samples, leave_out=["typo"])


def test_class_names_are_matched_only_where_their_meaning_is_clear():
    names = ["covid-19", "viral pneumonia", "no_findings", "non-covid", "abnormal", "lung_opacity"]
    matched = match_labels(names, ["covid", "normal", "pneumonia"])
    assert [*matched.values()] == ["covid", "pneumonia", "normal", None, None, None]
    assert match_labels(["ct_noncovid", "normal"], ["covid", "non-covid"]) == dict.fromkeys(
        ["ct_noncovid", "normal"], "non-covid"
    )


def test_an_uploaded_zip_stays_inside_its_folder(home):
    with pytest.raises(CovidvizError, match="outside"):
        store_zip(File.in_memory("bad.zip", zipped({"a/1.png": b"x", "../../escaped.png": b"x"})))
    assert not list(home.rglob("*.png")) and not stored_datasets()


def test_an_uploaded_manifest_reaches_no_other_path(tmp_path):
    write(tmp_path, {"private.png": None})
    folder = store_zip(
        File.in_memory("a.zip", zipped({"manifest.csv": f"path,label\n{tmp_path}/private.png,x"}))
    )
    with pytest.raises(CovidvizError, match="outside its folder"):
        open_dataset([folder], inside=[folder])


@pytest.mark.parametrize(("node_labels", "width"), [(False, 1), (True, 3)])
def test_pytorch_geometric_reads_the_tu_export_back(tmp_path, film, node_labels, width):
    flat = picture(np.full((64, 64), 90, np.uint8))  # its graph is empty
    samples = open_dataset(
        [write(tmp_path / "d", {"a/1.png": flat, "b/2.png": picture(film.pixels)})]
    ).readable
    write_tu(samples, tmp_path / "tu", node_labels=node_labels)
    graphs, slices, _ = read_tu_data(str(tmp_path / "tu"), PREFIX)
    found = edge_graph(samples[1].square())
    assert graphs.y.tolist() == [0, 1] and graphs.x.shape == (1 + found.graph.node_count, width)
    assert slices["edge_index"].tolist() == [0, 0, found.graph.directed_edge_count]
    assert np.allclose(graphs.x[1:, 0], found.features, atol=1e-5)
