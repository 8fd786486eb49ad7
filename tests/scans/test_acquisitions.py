import numpy as np
import pytest

from benchmarks.files import ct_dicom, opened, picture
from covidviz.errors import CovidvizError
from covidviz.scans.files import File
from covidviz.scans.loader import open_files


def run(mark, heights, first=1, each=lambda z: {}, **tags):
    """Slices whose pixels say which acquisition they are of."""
    hounsfield = np.full((4, 4), -1000, np.int16)
    hounsfield[0, 0] = mark
    return {
        f"{mark}-{z}": ct_dicom(hounsfield, z, InstanceNumber=first + place, **tags | each(z))
        for place, z in enumerate(heights)
    }


def marks(files):
    entries = [getattr(entry, "slices", [entry]) for entry in opened(files).entries]
    return [[int(one.load().hounsfield[0, 0]) for one in slices] for slices in entries]


@pytest.mark.parametrize(
    "tag",
    ["PatientID", "PatientName", "StudyInstanceUID", "AcquisitionNumber", "ConvolutionKernel"],
)
def test_one_tag_keeps_acquisitions_apart_without_a_series_id(tag):
    one = run(1, [0, 2, 4], SeriesInstanceUID="", **{tag: "1"})
    other = run(2, [1, 3, 5], SeriesInstanceUID="", **{tag: "2"})
    assert marks(one | other) == [[1] * 3, [2] * 3]


def test_two_passes_that_only_their_numbers_tell_apart():
    assert marks(run(1, [0, 1, 2]) | run(2, [2, 1, 0], first=4)) == [[1] * 3, [2] * 3]
    assert marks(run(1, [0, 1, 2]) | run(2, range(5), first=4)) == [[1] * 3, [2] * 5]


def test_passes_that_nothing_tells_apart_are_refused():
    with pytest.raises(CovidvizError, match="several acquisitions"):
        marks(run(1, [0, 1, 2]) | run(2, [0, 1, 2]))


@pytest.mark.parametrize(
    "each",
    [
        lambda z: {"SeriesInstanceUID": f"1.{z}"},
        lambda z: {"SeriesInstanceUID": f"1.{z}", "StudyInstanceUID": f"2.{z}"},
        lambda z: {"AcquisitionNumber": z},
        lambda z: {"AcquisitionNumber": z // 2},
        lambda z: {"ImagePositionPatient": [0, 0, 0]},
    ],
)
def test_a_study_stays_whole_whatever_changes_from_slice_to_slice(each):
    assert marks(run(1, range(6), each=each)) == [[1] * 6]


def test_single_slices_of_several_studies_stay_single():
    files = run(1, [0, 3, 4, 9, 20], each=lambda z: {"StudyInstanceUID": f"2.{z}"})
    assert marks(files) == [[1]] * 5


def test_a_copy_of_a_slice_counts_once():
    files = run(1, range(3))
    assert marks(files | {"copy": files["1-0"]}) == [[1] * 3]


def test_numbered_pictures_are_one_study_on_request():
    names = [f"ct/p{patient}-{number}.png" for patient in (1, 2) for number in (1, 10, 2, 9)]
    files = [File.in_memory(name, picture(np.eye(8, dtype=np.uint8))) for name in names]
    files.append(File.in_memory("ct/p1-0.png", picture(np.eye(9, dtype=np.uint8))))
    apart, joined = open_files(files), open_files(files, as_study=True)
    assert len(apart.entries) == 9 and apart.could_be_study
    first, second, other_size = joined.entries
    assert [one.name for one in first.slices] == [f"ct/p1-{n}.png" for n in (1, 2, 9, 10)]
    assert len(second.slices) == 4 and other_size.name == "ct/p1-0.png"
    assert not joined.could_be_study and not open_files(files[2:6]).could_be_study
