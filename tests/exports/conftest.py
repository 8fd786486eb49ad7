import pytest

from benchmarks.files import ct_dataset, entry, saved, zipped
from covidviz.diagnosis.diagnose import diagnose
from covidviz.exports.examination import Examination

HEIGHTS = (0.3, 0.4, 0.5, 0.6, 0.7)
HEADER = {"StudyInstanceUID": "1.2.9", "PixelSpacing": [0.7, 0.7], "PatientPosition": "HFS"}
CT_IMAGE = "1.2.840.10008.5.1.4.1.1.2"


@pytest.fixture(scope="session")
def slices(phantom):
    return [phantom.ct_slice(height).hounsfield for height in HEIGHTS]


@pytest.fixture(scope="session")
def prone_zip(slices):
    """A patient who lay face down, so that what is stored is not what is shown."""
    tags = HEADER | {"SOPClassUID": CT_IMAGE, "ImageOrientationPatient": [-1, 0, 0, 0, -1, 0]}
    datasets = [ct_dataset(x[::-1, ::-1], -30 * n, **tags) for n, x in enumerate(slices)]
    return zipped({f"Zelda/{n}.dcm": saved(found) for n, found in enumerate(datasets)})


@pytest.fixture(scope="session")
def study(prone_zip):
    series = entry(prone_zip, "study.zip")
    return Examination(series, diagnose(series))
