import unicodedata

from benchmarks.files import SECRETS, dicom, opened, zipped
from covidviz.scans.files import File, files_under, zip_members
from covidviz.scans.loader import open_files, patient_key


def test_linked_folders_are_followed_and_loops_are_not(tmp_path):
    root, elsewhere = tmp_path / "set", tmp_path / "elsewhere"
    for path in (root / "a/1.png", elsewhere / "2.png", tmp_path / "beside.png"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    links = {"b": elsewhere, "a/up": root, "out": tmp_path, "b/back": root, "self": root / "self"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    assert files_under(root) == [root / "a/1.png", root / "b/2.png"]


def test_zip_names_come_out_right_from_any_system():
    def name_of(written):
        content = zipped({"x" * len(written): b"1"}).replace(b"x" * len(written), written)
        return zip_members(File.in_memory("z", content))[0].name

    name = "neumonía/1.png"
    assert name_of(unicodedata.normalize("NFD", name).encode()) == f"z/{name}"
    assert name_of(name.encode("cp437")) == f"z/{name}"
    assert zip_members(File.in_memory("z", zipped({name: b"1"})))[0].name == f"z/{name}"


def test_clutter_among_loose_files_is_passed_over():
    names = ["ct/1.dcm", "ct/._1.dcm", "._2.dcm", "ct/Thumbs.db", "ct/.ipynb_checkpoints/1.png"]
    found = opened(dict.fromkeys(names, b"\0\5\26\7"))
    assert [x.name for x in found.entries] == ["ct/1.dcm"] and not found.notes


def test_files_in_a_hidden_folder_on_disk_are_no_clutter(tmp_path):
    files = [File.on_disk(tmp_path / name) for name in (".local/a.png", "b.png")]
    assert len(open_files(files).entries) == 2


def test_the_patient_key_tells_patients_apart_and_hides_their_ids(tmp_path):
    def key(content):
        (tmp_path / "scan").write_bytes(content)
        return patient_key(tmp_path / "scan")

    assert key(dicom()) == key(dicom(Modality="CT")) != key(dicom(PatientID="other"))
    assert SECRETS["PatientID"] not in key(dicom())
    assert key(dicom(PatientID="")) is None and key(b"\x89PNG") is None
