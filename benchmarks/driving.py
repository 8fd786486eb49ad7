"""A real server and a real Chromium, for the browser tests and the page timings."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Page, Request, sync_playwright

from covidviz.online import is_reachable

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

_SCROLL = """async (canvas, slices) => {
    for (let slice = 0; slice < slices; slice++) {
        canvas.dispatchEvent(new WheelEvent("wheel", {deltaY: 100, cancelable: true}));
        await new Promise(requestAnimationFrame);
    }
}"""


@dataclass(frozen=True)
class Server:
    url: str
    pid: int


@contextmanager
def serving(home: Path) -> Iterator[Server]:
    """The app as `covidviz` starts it, with no examples to fetch."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    home.mkdir(parents=True, exist_ok=True)
    settings = {"COVIDVIZ_HOME": str(home), "COVIDVIZ_EXAMPLES": str(home / "no-examples")}
    command = [sys.executable, "-m", "covidviz", "--port", str(port), "--no-browser"]
    with subprocess.Popen(
        command, cwd=home, env=os.environ | settings, stdout=subprocess.DEVNULL
    ) as process:
        try:
            url = f"http://127.0.0.1:{port}"
            while not is_reachable(url):
                if process.poll() is not None:
                    raise RuntimeError("The server ended before it listened.")
                time.sleep(0.02)
            yield Server(url, process.pid)
        finally:
            process.kill()


@contextmanager
def chromium(*, webgl: bool = True) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        drawing = "--enable-unsafe-swiftshader" if webgl else "--disable-3d-apis"
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*_QUIET, drawing])


def visit(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(180_000)
    page.goto(url, wait_until="commit")
    return page


def drop(page: Page, name: str, content: bytes) -> None:
    page.locator("input[type=file]").first.set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def drop_paths(page: Page, paths: Sequence[Path]) -> None:
    page.locator("input[type=file]").first.set_input_files(paths)


def upload_times(page: Page) -> list[float]:
    """A list that gets the time at which each upload ends."""
    times: list[float] = []

    def note(request: Request) -> None:
        if request.method == "PUT":
            times.append(time.perf_counter())

    page.on("requestfinished", note)
    return times


def await_slice(page: Page) -> None:
    """Until the viewer shows a picture, which it labels with its window."""
    page.locator(".pane canvas[aria-label*='W ']").wait_for()


def reading_of(page: Page, name: str) -> str:
    return page.locator(".reading", has_text=name).inner_text()


def await_viewer(page: Page) -> None:
    """Until every slice is in the browser."""
    page.locator(".viewer[aria-busy=false]").wait_for()
    settle(page)


def time_scrolling(page: Page, slices: int) -> tuple[float, float]:
    """Milliseconds for each notch of the wheel: on the clock, and of the page's processor time.

    The first can't be less than a frame of the screen. The second holds on a busy computer too.
    """
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    def clocks() -> list[float]:
        read = {x["name"]: x["value"] for x in devtools.send("Performance.getMetrics")["metrics"]}
        return [1000 * read[name] / slices for name in ("Timestamp", "ProcessTime")]

    before = clocks()
    page.locator(".pane canvas").first.evaluate(_SCROLL, slices)
    after = clocks()
    return after[0] - before[0], after[1] - before[1]


def settle(page: Page) -> None:
    page.wait_for_selector('[data-test-script-state="notRunning"]')


def choose(page: Page, label: str, option: str) -> None:
    box = page.get_by_role("combobox", name=label, exact=True)
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
