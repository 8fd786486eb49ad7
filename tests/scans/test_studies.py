import gzip

import nibabel
import numpy as np
import pytest
from pydicom import uid

from benchmarks.files import ct_dicom, dicom, entry, load, opened, picture, zipped
from covidviz.errors import CovidvizError
from covidviz.scans import limits
from covidviz.scans.loader import open_paths
from covidviz.scans.scan import Series


def numbered(number):
    """A tiny slice that says which it is, and which way round it lies."""
    hounsfield = np.full((8, 6), -1000, np.int16)
    hounsfield[0, 1] = number
    return hounsfield


def numbers(series):
    return [int(one.load().hounsfield[0, 1]) for one in series.slices]


def study(prefix="", **tags):
    heights = {"b": 10, "c": 0, "a": -10}
    return {
        prefix + name: ct_dicom(numbered(z), z, InstanceNumber=ord(name), **tags)
        for name, z in sorted(heights.items())
    }


def test_slices_are_ordered_by_position_from_the_head_down():
    (series,) = opened(study()).entries
    assert numbers(series) == [10, 0, -10]


def test_a_zip_is_grouped_by_series_and_its_extras_are_passed_over():
    extras = {
        "DICOMDIR": dicom(SOPClassUID=uid.MediaStorageDirectoryStorage),
        "scout": ct_dicom(numbered(5), ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]),
        "report": dicom(Modality="SR"),
        "README.txt": b"hello",
        "__MACOSX/._a": b"junk",
    }
    found = opened(
        {"study.zip": zipped(study("1") | study("2", SeriesInstanceUID="1.2.4") | extras)}
    )
    assert [numbers(series) for series in found.entries] == [[10, 0, -10]] * 2
    assert len({series.name for series in found.entries}) == 2
    notes = " ".join(found.notes)
    assert all(word in notes for word in ("DICOMDIR", "scout", "report", "README.txt"))


def test_two_patients_with_one_anonymised_series_id_stay_apart():
    assert [x.name for x in opened(study("ann/") | study("bob/")).entries] == ["ann", "bob"]


def test_two_x_rays_of_one_series_each_get_their_own_entry(film):
    files = {name: dicom(film.pixels, SeriesInstanceUID="1.2") for name in ("pa", "lateral")}
    assert [x.name for x in opened(files).entries] == ["pa", "lateral"]


def test_a_multi_frame_ct_is_a_series():
    frames = np.stack([numbered(n) for n in (1, 2, 3)])
    assert numbers(entry(ct_dicom(frames))) == [1, 2, 3]


@pytest.mark.parametrize("axes", ["LPS", "RAS", "LAS", "SPL", "AIR"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_nifti_is_turned_to_the_standard_view(axes, pack):
    standard = np.stack([numbered(n) for n in (1, 2, 3)])
    image = nibabel.Nifti1Image(standard.T[:, :, ::-1].astype(np.float32), np.diag([-1, -1, 1, 1]))
    turn = nibabel.orientations.ornt_transform(
        nibabel.io_orientation(image.affine), nibabel.orientations.axcodes2ornt(axes)
    )
    series = entry(pack(image.as_reoriented(turn).to_bytes()))
    assert np.array_equal([one.load().hounsfield for one in series.slices], standard)


def test_an_oversized_nifti_is_refused_from_its_header():
    header = nibabel.Nifti1Header()
    header.set_data_shape((512, 512, 2001))
    with pytest.raises(CovidvizError, match="2,000"):
        load(header.binaryblock + bytes(4))


def test_a_zip_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(CovidvizError, match="unpacks to"):
        load(zipped({"a": bytes(2000)}))


def test_a_zip_writes_nothing(tmp_path, monkeypatch, film):
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    assert load(zipped({"../escaped.png": picture(film.pixels)})).pixels.shape == film.pixels.shape
    assert list(tmp_path.rglob("*")) == [work]


def test_one_bad_file_in_a_folder_costs_only_its_own_entry(tmp_path, film):
    for name, content in (study() | {"film.png": picture(film.pixels), "empty.png": b""}).items():
        (tmp_path / name).write_bytes(content)
    series, empty, good = open_paths([tmp_path]).entries
    assert isinstance(series, Series) and good.load().pixels.any()
    with pytest.raises(CovidvizError, match="empty"):
        empty.load()
