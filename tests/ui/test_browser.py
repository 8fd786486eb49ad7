import os

import psutil
import pytest

from benchmarks.driving import CHROMIUM, chromium, serving

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no Chromium")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def test_the_server_listens_on_loopback_only(server):
    connections = psutil.Process(server.pid).net_connections()
    assert {x.laddr.ip for x in connections if x.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
