"""Starting weights, from a server of the test's own."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import save

from covidviz.cli import main
from covidviz.jobs.claims import claimed
from covidviz.jobs.job import DEVICE_CHECK
from covidviz.jobs.runs import Run, all_runs
from covidviz.models.pretrained import NoWeightsError, Pretrained
from covidviz.progress import advance, listening

WEIGHTS = Pretrained("someone/network")
CONTENT = save({"weight": torch.ones(800_000)})


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        body = b"<html>Sign in</html>" if server.mood == "portal" else CONTENT
        self.send_response(403 if server.mood == "refusing" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        for start in range(0, len(body), 2**16):
            if server.mood == "cutting" and start > 10**6:
                return
            time.sleep(0.4 if server.mood == "slow" else 0)
            self.wfile.write(body[start : start + 2**16])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.mood, server.asked, server.handle_error = "willing", [], lambda *_: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def kept(tmp_path):
    return [x.name for x in (tmp_path / "torch").rglob("*") if x.is_file() and x.stat().st_size]


def test_a_download_shows_its_progress_and_happens_once(hub, monkeypatch):
    steps = []
    with listening(lambda *step: steps.append(step)):
        assert WEIGHTS.is_within_reach() and WEIGHTS.fetch()["weight"].sum() == 800_000
    title = "Downloading the pretrained weights"
    assert {(title, done, 4) for done in range(4)} <= {*steps} and steps[-1] == (title, 1, 1)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert WEIGHTS.is_within_reach() and WEIGHTS.fetch()
    assert not Pretrained("someone/other").is_within_reach()
    assert hub.asked == ["/someone/network/resolve/main/model.safetensors"]


@pytest.mark.parametrize("at_url", [False, True])
@pytest.mark.parametrize(
    ("mood", "cause"), [("cutting", "was cut"), ("refusing", "status 403"), ("portal", "damaged")]
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(hub, tmp_path, mood, cause, at_url):
    hub.mood, weights = mood, Pretrained("mine", f"{hub.url}/mine.pth") if at_url else WEIGHTS
    with pytest.raises(NoWeightsError, match=f"{cause}.*other starting weights") as raised:
        weights.fetch()
    assert "--" not in str(raised.value) and not kept(tmp_path)
    hub.mood = "willing"
    assert WEIGHTS.fetch()


def test_only_the_terminal_is_told_of_a_flag(hub, phantoms, capsys):
    hub.mood = "refusing"
    assert main(["train", str(phantoms), "--model", "siamese-vgg16", "--modality", "cxr"]) == 1
    message = all_runs()[0].status.message
    assert "--start shipped" in capsys.readouterr().err
    assert "status 403" in message and "--" not in message


def test_a_download_lets_the_next_run_go_first_and_can_be_stopped(hub, tmp_path):
    def fetch(run):
        with claimed(run):
            WEIGHTS.fetch()

    hub.mood = "slow"
    fetching, other = Run.create(DEVICE_CHECK), Run.create(DEVICE_CHECK)
    with ThreadPoolExecutor() as threads:
        done = threads.submit(fetch, fetching)
        with claimed(other):
            assert fetching.status.message.startswith("Downloading")
        fetching.stop()
        done.result()
    assert fetching.status.state == "stopped" and fetching.can_resume and not kept(tmp_path)


def test_after_its_download_a_run_waits_for_its_turn_again():
    first, second, events = Run.create(DEVICE_CHECK), Run.create(DEVICE_CHECK), []
    began = threading.Event()

    def work():
        with claimed(second):
            began.set()
            while first.status.state != "queued":
                time.sleep(0.02)
            events.append("second")

    with ThreadPoolExecutor() as threads, claimed(first):
        advance("Downloading", 0, 1)
        threads.submit(work)
        assert began.wait(60)
        advance("Training", 0, 1)
        events.append("first")
    assert events == ["second", "first"]
