import os
from pathlib import Path

import pytest
from hypothesis import settings

from covidviz.datasets.phantom_set import phantom_set
from covidviz.scans.phantom import draw_phantom

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ["HF_HUB_OFFLINE"] = "1"  # read once, when the hub's client is imported

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own folder, and none reaches the network."""
    monkeypatch.setenv("COVIDVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COVIDVIZ_EXAMPLES", str(tmp_path / "no-examples"))
    for name in ("COVIDVIZ_DATA", "COVIDVIZ_TRAINERS"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the real scans are not here")
    return DATA


@pytest.fixture(scope="session")
def phantom():
    return draw_phantom(patches=9)


@pytest.fixture(scope="session")
def film(phantom):
    return phantom.xray(600)


@pytest.fixture(scope="session")
def ct(phantom):
    return phantom.ct_slice()


@pytest.fixture(scope="session")
def phantoms(tmp_path_factory):
    """A folder of 48 labelled phantom X-rays from 12 patients, with a manifest."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "COVIDVIZ_HOME", str(tmp_path_factory.mktemp("phantoms")))
        return phantom_set("cxr", patients=12, scans_each=4)


@pytest.fixture(autouse=True)
def shared_cache(request, home, tmp_path_factory):
    """The phantom set is inspected once, not by every test that trains on it."""
    if "phantoms" in request.fixturenames:
        (cache := tmp_path_factory.getbasetemp() / "cache").mkdir(exist_ok=True)
        home.mkdir(exist_ok=True)
        (home / "cache").symlink_to(cache)
