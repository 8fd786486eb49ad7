import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from watchdog.events import FileModifiedEvent, FileSystemEventHandler
from watchdog.observers import Observer

from benchmarks.driving import CHROMIUM, chromium, drop, visit
from covidviz import settings
from covidviz.online import is_reachable

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no Chromium")

APP = settings.app_folder() / "app.py"
STARTS = {
    "covidviz": ["covidviz", "--no-browser", "--port"],
    "streamlit run": ["streamlit", "run", APP, "--server.headless=true", "--server.port"],
}


@contextmanager
def started(arguments, temporary):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command, url = [sys.executable, "-m", *arguments, str(port)], f"http://127.0.0.1:{port}"
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            while not is_reachable(url):
                assert server.poll() is None
                time.sleep(0.05)
            yield url
        finally:
            server.kill()


@contextmanager
def writes_in(folder):
    """Watched as they happen, since a spooled upload has no name and is gone in a moment."""
    written, handler, observer = set(), FileSystemEventHandler(), Observer()
    handler.on_modified = lambda event: written.add(event.src_path)
    observer.schedule(handler, str(folder), recursive=True, event_filter=[FileModifiedEvent])
    observer.start()
    try:
        yield written
        (last := folder / "last").write_text("Events come in order, so all others have come.")
        deadline = time.monotonic() + 30
        while str(last) not in written:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        observer.stop()
        observer.join()
    written.remove(str(last))


@pytest.mark.parametrize("start", STARTS)
def test_a_large_upload_never_touches_the_temporary_folder(start, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    with (
        started(STARTS[start], temporary) as url,
        chromium() as browser,
        visit(browser, url) as page,
    ):
        page.locator("input[type=file]").first.wait_for(state="attached")
        with writes_in(temporary) as written:
            with page.expect_response(lambda response: response.request.method == "PUT") as upload:
                drop(page, "scan.dcm", bytes(3 * 2**20))
            assert upload.value.ok
    # Python tries the folder once, with four bytes in a file of eight random characters.
    assert not [path for path in written if not re.fullmatch(r"\w{8}", Path(path).name)]
