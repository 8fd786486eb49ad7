import unicodedata
from collections import Counter

import cv2
import numpy as np
import pytest

from benchmarks.files import dicom, picture, zipped
from benchmarks.geometric import read_tu_data
from covidviz.datasets.audit import audit
from covidviz.datasets.columns import Unclear
from covidviz.datasets.dataset import open_dataset, select
from covidviz.datasets.export import PREFIX, write_tu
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
        (b"path,label,opacity_share\na.png,covid,12", "line 2: the opacity_share '12'"),
        (b"path,label,opacity_share\na.png,covid,some", "no number from 0 to 1"),
        (b"", "is empty"),
        (b"path,patient\na.png,1", "needs the columns"),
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


def scans(layout, count=6, **more):
    """Files for both classes, of which the last two of each have the split `test`."""
    return {
        layout.format(label=label, n=n, name=f"{label[0]}{n}", pair=n // 2, split=split, **more): (
            picture(blob(n + 100 * number))
        )
        for number, label in enumerate(["normal", "pneumonia"])
        for n in range(count)
        for split in ["train" if n < count - 2 else "test"]
    }


BOTH = {"normal": 6, "pneumonia": 6}
COVER = {"cover.png": picture(blob(999))}


@pytest.mark.parametrize(
    ("files", "note"),
    [
        (scans("set/{label}/{n}.png") | {"set/cover.jpg": None} | COVER, "no class folder"),
        (scans("set/{label}/{n}.png") | {"docs/figure.png": None}, "no class folder"),
        (scans("{label}/images/{n}.png") | scans("{label}/Lung Masks/{n}.png"), "Masks"),
        (scans("{label}/{n}.png") | scans("{label}/{n}_mask.png"), "Masks"),
        (scans("x/{split}/{label}/{n}.png") | scans("x/x/{split}/{label}/{n}.png"), "itself"),
        (scans("{label}/{n}.png") | scans("again/{label}/{n}.png"), "itself"),
        (scans("site{pair}/{label}/{n}.png"), "taken for sources"),
        (scans("with masks/{label}/{label}/{n}.png") | {"a.csv": b"x,y\nu,v"}, "names none"),
    ],
)
def test_awkward_layouts_give_the_classes_and_say_how(tmp_path, files, note):
    dataset = open_dataset([write(tmp_path / "d", files)])
    assert labels(dataset) == BOTH and note in " ".join(dataset.notes)
    assert not any(sample.has_patient_id for sample in dataset.readable)


@pytest.mark.parametrize(
    "folders",
    [
        "{split}_set/{label}",
        "{split}Data/{label}",
        "seg_{split}/{label}",
        "{label}_{split}",
        "{label}/{split}ing",
    ],
)
def test_split_folders_by_their_usual_names(tmp_path, folders):
    dataset = open_dataset([write(tmp_path / "d", scans(folders + "/{n}.png"))])
    assert labels(dataset) == BOTH
    assert [s.path.stem for s in dataset.readable if s.split == "test"] == [*"4545"]


def test_a_linked_class_folder_and_a_macs_accents(tmp_path):
    files = scans("{label}/{n}.png")
    root = write(tmp_path / "d", files)
    (root / "pneumonia").rename(tmp_path / "elsewhere")
    (root / unicodedata.normalize("NFD", "Neumonía")).symlink_to(tmp_path / "elsewhere")
    assert labels(open_dataset([root])) == {"normal": 6, "neumonía": 6}
    with pytest.raises(CovidvizError, match="outside its folder"):
        open_dataset([root], inside=[root])


def splits_by(dataset, who):
    pairs = {(who(sample), sample.split) for sample in dataset.readable}
    assert {split for _, split in pairs} == {"train", "val", "test"}
    return Counter(name for name, _ in pairs)


@pytest.mark.parametrize(
    ("layout", "up"),
    [
        ("{label}/p{pair}/{n}.png", 0),
        ("{label}/p{pair}/s{n}/1.png", 1),
        ("p{pair}/{label}/{n}.png", 1),
    ],
)
def test_a_patients_folder_stays_on_one_side(tmp_path, layout, up):
    dataset = open_dataset([write(tmp_path / "d", scans(layout, 14))])
    assert labels(dataset) == {"normal": 14, "pneumonia": 14}
    assert splits_by(dataset, lambda s: s.path.parents[up].name) == {f"p{n}": 1 for n in range(7)}


def test_a_rare_class_reaches_every_split_when_folders_share_names(tmp_path):
    files = {f"{x}/p{n}/1.png": None for x, count in (("a", 30), ("b", 3)) for n in range(count)}
    assert audit(open_dataset([write(tmp_path / "d", files)])).counts["b"] == dict.fromkeys(
        ["train", "val", "test"], 1
    )


def dicoms(patient_of):
    return {
        f"{label}/{n}.dcm": dicom(blob(n + 100 * i), PatientID=patient_of(label, n))
        for i, label in enumerate("ab")
        for n in range(12)
    }


def test_a_dicom_patient_stays_on_one_side_and_unnamed(tmp_path):
    dataset = open_dataset([write(tmp_path / "d", dicoms(lambda x, n: f"secret-{x}{n % 4}"))])
    assert {*splits_by(dataset, lambda s: (s.label, int(s.path.stem) % 4)).values()} == {1}
    assert audit(dataset).patients == 8 and "secret" not in repr(
        [s.patient for s in dataset.readable]
    )


def test_an_anonymisers_id_is_no_patient(tmp_path):
    found = audit(open_dataset([write(tmp_path / "d", dicoms(lambda x, n: "ANONYMOUS"))]))
    assert found.patients is None and "anonymiser" in found.notes[0]
    assert found.counts["a"] == {"train": 8, "val": 2, "test": 2}


def numbered(folder, first):
    splits = ["train"] * 4 + ["val", "test"]
    rows = [f"{n}.png,x,{n},{split}" for n, split in enumerate(splits[:: -1 if first else 1])]
    files = {f"{n}.png": picture(blob(first + n)) for n in range(6)}
    return write(
        folder, files | {"manifest.csv": "\n".join(["path,label,patient,split", *rows]).encode()}
    )


@pytest.mark.parametrize("names", [("a", "b"), ("a/data", "b/data")])
def test_two_sources_may_number_their_patients_alike(tmp_path, names):
    dataset = open_dataset([numbered(tmp_path / names[0], 0), numbered(tmp_path / names[1], 50)])
    assert len(dataset.samples) == audit(dataset).patients == 12


def with_table(root, header, row, name="labels.csv", layout="images_00{pair}/images/{name}.png"):
    rows = [
        row.format(name=f"{label[0]}{n}", label=label, pair=n // 2, ill=ill, well=1 - ill)
        for ill, label in enumerate(BOTH)
        for n in range(6)
    ]
    return write(root, scans(layout) | {name: "\n".join(filter(None, [header, *rows])).encode()})


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Image Index,Finding Labels,Patient ID", "{name}.png,{label},{label}{pair}"),
        (",id,Diagnosis,patient_id", "0,{name},{label},{label}{pair}"),
        ("filename;Normal;Pneumonia;subject", "{name}.PNG;{well};{ill};{label}{pair}"),
        ("path,label,patient", r"C:\old\images_00{pair}\images\{name}.png,{label},{label}{pair}"),
    ],
)
def test_any_one_table_that_names_the_images(tmp_path, header, row):
    root = write(with_table(tmp_path / "d", header, row), {"boxes.csv": b"image,x\nn1.png,4"})
    dataset = open_dataset([root])
    assert labels(dataset) == BOTH and audit(dataset).patients == 6
    assert all(sample.path.name[0] == sample.label[0] for sample in dataset.readable)


@pytest.mark.parametrize(
    ("header", "row", "options", "answer"),
    [
        ("file,dx,sex", "{name}.png,{label},f", ["dx", "sex"], "DX"),
        ("file,class,finding", "{name}.png,{ill},{label}", ["class", "finding"], "finding"),
        (
            "file,normal,pneumonia,ap",
            "{name},{well},{ill},1",
            ["normal", "pneumonia", "ap"],
            "normal,pneumonia",
        ),
        ("", "{name}.png,{label}", ["column 2"], "column 2"),
    ],
)
def test_unclear_columns_are_asked_for(tmp_path, header, row, options, answer):
    root = with_table(tmp_path / "d", header, row)
    with pytest.raises(Unclear, match="--column label=NAME") as asked:
        open_dataset([root])
    assert asked.value.options == options
    assert labels(open_dataset([root], columns={"label": answer})) == BOTH
    with pytest.raises(CovidvizError, match="no column 'typo'"):
        open_dataset([root], columns={"label": "typo"})


def test_of_two_tables_one_is_asked_for(tmp_path):
    with_table(tmp_path / "d", "file,label", "{name},{label}", "first.csv")
    root = with_table(tmp_path / "d", "file,label", "{name},{ill}", "second.csv")
    with pytest.raises(Unclear, match=r"first\.csv, second\.csv"):
        open_dataset([root])
    assert labels(open_dataset([root], columns={"table": "second.csv"})) == {"0": 6, "1": 6}


def test_a_table_for_each_split(tmp_path):
    tables = {"train.csv": b"file,class\na,x\nb,y\nc,x", "test_labels.csv": b"file,class\nd,y"}
    dataset = open_dataset([write(tmp_path / "d", {f"{x}.png": None for x in "abcd"} | tables)])
    assert [s.path.stem for s in dataset.readable if s.split == "test"] == ["d"]
    assert labels(dataset) == {"x": 2, "y": 2}


def test_a_table_without_classes_gives_patients_to_class_folders(tmp_path):
    root = with_table(
        tmp_path / "d", "file,patient,age", "{name},{label}{pair},50", layout="{label}/{name}.png"
    )
    dataset = open_dataset([root])
    assert labels(dataset) == BOTH and audit(dataset).patients == 6


def test_scans_of_several_findings_are_left_out_with_a_word(tmp_path):
    table = b"Image Index,Finding Labels\na.png,Mass|Edema\nb.png,No Finding\nb.png,No Finding"
    dataset = open_dataset([write(tmp_path / "d", {"a.png": None, "b.png": None, "x.csv": table})])
    assert labels(dataset) == {"no finding": 1} and "or several, left out: 1" in dataset.notes[1]


@pytest.mark.parametrize(
    ("cell", "share"), [("0.25", 0.25), ("0,25", 0.25), ("25%", 0.25), ("", None)]
)
def test_the_opacity_share_as_spreadsheets_write_it(tmp_path, cell, share):
    table = f"path;label;opacity_share\na.png;x;{cell}".encode()
    (sample,) = open_dataset(
        [write(tmp_path / "d", {"a.png": None, "manifest.csv": table})]
    ).readable
    assert sample.opacity_share == share


def test_leaving_out_a_class_keeps_a_source_of_that_name(tmp_path):
    samples = open_dataset([write(tmp_path / "normal", scans("{label}/{n}.png"))]).readable
    assert [s.label for s in select(samples, leave_out=["normal"])] == ["pneumonia"] * 6
    assert select(samples, leave_out=["normal/*"]) == []


def test_the_audit_follows_merged_and_left_out_classes(tmp_path):
    files = scans("{split}/{label}/{n}.png") | {"test/normals/1.png": picture(blob(0))}
    dataset = open_dataset([write(tmp_path / "d", files)])
    assert "'normals'" in audit(dataset).obstacle
    merged = audit(dataset.select(merge={"normals": "normal"}))
    assert merged.obstacle is None and merged.counts["normal"]["test"] == 3
    assert [(a.label, b.label) for a, b in merged.copies] == [("normal", "normal")]
    without = audit(dataset.select(leave_out=["normals"]))
    assert [*without.counts] == [*BOTH] and not without.copies


def test_a_zip_is_read_without_keeping_it(tmp_path, home):
    (archive := tmp_path / "films.zip").write_bytes(zipped(scans("{label}/{n}.png")))
    dataset = open_dataset([archive])
    assert (
        labels(dataset) == BOTH
        and dataset.shown(dataset.readable[0].path) == archive / "normal/0.png"
    )
    assert not stored_datasets() and not list(home.rglob("*.png"))
