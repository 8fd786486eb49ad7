import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from covidviz.cli import main
from covidviz.errors import CovidvizError
from covidviz.online import is_reachable
from covidviz.scans.examples import examples


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.delenv("COVIDVIZ_EXAMPLES")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "scan").write_bytes(b"pixels")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/scan"

    def stop():
        server.shutdown()
        server.server_close()

    yield replace(examples()[0], url=url, sha256=hashlib.sha256(b"pixels").hexdigest()), stop
    stop()


def test_an_example_is_fetched_once_and_then_works_offline(served):
    example, stop = served
    assert is_reachable(example.url)
    assert example.fetch().read_bytes() == b"pixels"
    stop()
    assert not is_reachable(example.url)
    assert example.fetch().read_bytes() == b"pixels"


def test_a_wrong_checksum_keeps_nothing(served):
    example = replace(served[0], sha256="0" * 64)
    with pytest.raises(CovidvizError, match="checksum"):
        example.fetch()
    assert not example.path.exists()


def test_a_failed_download_offers_the_phantom(served):
    example, stop = served
    stop()
    with pytest.raises(CovidvizError, match="phantom"):
        example.fetch()


def test_the_command_saves_what_it_can_where_the_app_looks(served, monkeypatch, capsys, tmp_path):
    good = served[0]
    gone = replace(good, file="gone.png", url=f"{good.url}-gone")
    monkeypatch.setattr("covidviz.scans.examples.examples", lambda: [gone, good])
    assert main(["examples"]) == 1
    output = capsys.readouterr()
    assert "1 of 2 examples" in output.out and "gone.png" in output.err
    assert good.path.read_bytes() == b"pixels"

    monkeypatch.setattr("covidviz.scans.examples.examples", lambda: [good])
    assert main(["examples", str(tmp_path / "stick")]) == 0
    assert "COVIDVIZ_EXAMPLES" in capsys.readouterr().out
    monkeypatch.setenv("COVIDVIZ_EXAMPLES", str(tmp_path / "stick"))
    assert good.fetch().read_bytes() == b"pixels"


def test_the_local_folder_holds_the_listed_files(data, monkeypatch):
    monkeypatch.setenv("COVIDVIZ_EXAMPLES", str(data / "examples"))
    digests = [hashlib.sha256(x.fetch().read_bytes()).hexdigest() for x in examples()]
    assert digests == [example.sha256 for example in examples()] and len(digests) == 8
