"""How long a user waits in Chromium, alone and as one of eight during a training run."""

import os
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.driving import (
    await_slice,
    await_viewer,
    chromium,
    drop,
    drop_paths,
    reading_of,
    serving,
    time_scrolling,
    upload_times,
    visit,
)
from benchmarks.inputs import phantom, write_study
from benchmarks.timing import Work, seconds
from covidviz.datasets.phantom_set import phantom_set
from covidviz.diagnosis.diagnose import diagnose
from covidviz.jobs.requests import TrainingRequest
from covidviz.jobs.runs import Run
from covidviz.jobs.worker import launch
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.pictures import as_png

# In the page itself, so that Playwright's own polling doesn't count.
_TIME_REDRAW = """([act, watched]) => new Promise(done => {
    const text = () => [...document.querySelectorAll(watched)].map(x => x.textContent).join();
    const before = text(), start = performance.now();
    new MutationObserver(() => text() != before && done((performance.now() - start) / 1000))
        .observe(document.body, {subtree: true, childList: true, characterData: true});
    eval(act);
})"""


def _show(title: str, *times: float) -> None:
    print(f"| {title} | {statistics.median(times):.2f} s |", flush=True)


def _diagnose(page: Page, name: str, content: bytes) -> None:
    drop(page, name, content)
    page.wait_for_function(
        "x => document.querySelector('.reading')?.textContent.includes(x)", arg=name
    )


def _alone(browser: Browser, url: str, launched: float) -> None:
    start = time.perf_counter()
    page = visit(browser, url)
    page.wait_for_function("document.querySelector('.hero')")
    _show("First page, from the server listening", time.perf_counter() - start)
    _show("First page, from typing the command", time.perf_counter() - launched)
    film = as_png(phantom().xray(2000).pixels)
    time.sleep(15)  # a user looks for a file meanwhile, and the models load
    times = []
    for number in range(5):
        times.append(seconds(partial(_diagnose, page, f"film-{number}.png", film)))
        await_viewer(page)
        time.sleep(3)
    _show("A dropped 2,000 px film, to its reading", *times)

    _diagnose(page, "large.png", as_png(phantom().xray(3000).pixels))
    for name, landmark in (
        ("Compare", "Why the papers"),
        ("Train", "Upload a zip"),
        ("Learn", "The 3 x 3"),
    ):
        time.sleep(3)
        page.get_by_role("link", name=name).click()
        _show(f"Opening {name}", seconds(page.get_by_text(landmark).wait_for))
    page.get_by_text("4 Message passing").click()
    page.get_by_text("Ringed").wait_for()
    times = []
    for layer in (2, 3, 1, 2, 3):
        time.sleep(2)
        buttons = "[...document.querySelectorAll('button')]"
        click = f"{buttons}.find(x => x.innerText == 'Layer {layer}').click()"
        times.append(page.evaluate(_TIME_REDRAW, [click, ".katex"]))
    _show("Learn on a 3,000 px film: another layer", *times)
    page.get_by_text("2 Nodes", exact=True).click()
    page.get_by_role("slider", name="Threshold").focus()
    times = []
    for _ in range(5):
        time.sleep(2)
        key = "new KeyboardEvent('keydown', {key: 'ArrowLeft', bubbles: true})"
        press = f"document.activeElement.dispatchEvent({key})"
        times.append(page.evaluate(_TIME_REDRAW, [press, ".katex"]))
    _show("Learn on a 3,000 px film: the threshold slider", *times)
    page.close()


def _eight_at_once(browser: Browser, url: str) -> None:
    scans = [draw_phantom(patches=2 * seed, seed=seed).ct_slice() for seed in range(8)]
    expected = [f"{diagnose(scan).opacity_share:.1%}" for scan in scans]
    run = Run.create(
        TrainingRequest(
            (phantom_set("cxr"),), changes={"model": "siamese-alexnet", "epochs": 999}
        ).job()
    )
    launch(run)
    pages = [visit(browser, url) for _ in scans]
    for page in pages:
        page.get_by_text("Or try one").wait_for()
    while not run.read("history") and run.is_active:
        time.sleep(0.5)
    start = time.perf_counter()
    for number, (page, scan) in enumerate(zip(pages, scans, strict=True)):
        drop(page, f"scan-{number}.png", as_png(scan.pixels))
    shown = [reading_of(page, f"scan-{number}.png") for number, page in enumerate(pages)]
    right = sum(f"takes up {share} " in text for share, text in zip(expected, shown, strict=True))
    _show(
        f"Eight browsers while a run is {run.status.state}: {right} right answers",
        time.perf_counter() - start,
    )
    run.stop()
    while run.is_active:
        time.sleep(0.5)


def _study(browser: Browser, url: str, paths: list[Path]) -> None:
    """From the arrival of the last file."""
    page = visit(browser, url)
    arrivals = upload_times(page)
    drop_paths(page, paths)
    steps: dict[str, Work] = {
        "can be scrolled": partial(await_slice, page),
        "has its reading": partial(reading_of, page, "Series"),
        "is whole in the browser": partial(await_viewer, page),
    }
    for title, wait in steps.items():
        wait()
        _show(f"A study of {len(paths):,} DICOM files {title}", time.perf_counter() - arrivals[-1])
    page.keyboard.press("Home")
    waited, _ = time_scrolling(page, len(paths) - 1)
    print(f"| Scrolling it, each slice | {waited:.0f} ms |")
    page.get_by_role("button", name="Export").click()
    for export in ("PDF report", "Annotated PNG", "NIfTI"):
        start = time.perf_counter()
        with page.expect_download():
            page.get_by_role("button", name=export).click()
        _show(f"Its export: {export}", time.perf_counter() - start)
    page.close()


def run() -> None:
    # Without a GPU, Chromium draws WebGL on the very cores that the server needs.
    with tempfile.TemporaryDirectory() as home, chromium(webgl=False) as browser:
        os.environ["COVIDVIZ_HOME"] = home
        launched = time.perf_counter()
        with serving(Path(home)) as server:
            _alone(browser, server.url, launched)
            _study(browser, server.url, write_study(Path(home, "study"), 300))
            _eight_at_once(browser, server.url)
