import os

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.driving import CHROMIUM, choose, chromium, drop, reading_of, serving, visit
from benchmarks.files import SECRETS, dicom, picture, zipped
from covidviz import DISCLAIMER
from covidviz.diagnosis.diagnose import diagnose

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no Chromium")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def test_a_cold_link_to_a_page_gets_the_whole_app(browser, tmp_path):
    with serving(tmp_path) as fresh, visit(browser, f"{fresh.url}/learn") as page:
        page.get_by_text("The 3 x 3 pixels").wait_for()
        expect(page.get_by_text(DISCLAIMER)).to_be_visible()
        expect(page.get_by_role("link", name="Compare")).to_be_visible()


def test_the_server_listens_on_loopback_only(server):
    connections = psutil.Process(server.pid).net_connections()
    assert {x.laddr.ip for x in connections if x.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_dropped_scan_is_read_privately_above_the_fold(browser, server, film):
    requested = []
    with visit(browser, "about:blank") as page:
        page.on("request", lambda request: requested.append(request.url))
        page.goto(server.url)
        drop(page, "my film", dicom(film.pixels))
        assert f"causes: {diagnose(film).reading.finding}" in reading_of(page, "my film")
        with page.expect_download() as download:
            page.get_by_role("button", name="Report").click()
        report = download.value.path().read_text(encoding="utf-8")
        page.locator(".reading").scroll_into_view_if_needed()
        banner, cards = (page.locator(x).bounding_box() for x in (".reading", ".cards"))
        assert (
            page.locator(".card").count() == 4 and cards["y"] + cards["height"] - banner["y"] < 620
        )
        assert not any(secret in page.content() + report for secret in SECRETS.values())
        with visit(browser, server.url) as other:
            other.get_by_text("Or try one of these").wait_for()
            assert "my film" not in other.content()
            other.set_content(report)
            assert other.pdf(format="A4").count(b"/Type /Page\n") == 1
    assert [url for url in requested if not url.startswith((server.url, "data:", "blob:"))] == []
    peers = {x.raddr.ip for x in psutil.Process(server.pid).net_connections() if x.raddr}
    assert peers <= {"127.0.0.1"}


def test_from_a_zip_through_training_to_a_diagnosis(browser, server, phantoms, film):
    classes = ["clear", "hazy"]
    files = {
        f"set/{classes[int(x.name[:2]) % 2]}/{x.name}": x.read_bytes()
        for x in phantoms.glob("*.png")
    }
    with visit(browser, f"{server.url}/train") as page:
        page.get_by_role("button", name="Upload").click()
        drop(page, "kaggle.zip", zipped(files))
        page.get_by_text("The input check doubts").wait_for()
        choose(page, "Model", "GraphCovidNet")
        page.get_by_text("--model graphcovidnet").wait_for()
        page.get_by_role("button", name="Start training").click()
        page.get_by_role("button", name="Stop").wait_for()
        page.reload()
        page.get_by_text("Runs", exact=True).click()
        page.get_by_text("Worst mistakes").wait_for()
        page.get_by_role("link", name="Diagnose").click()
        page.get_by_text("Or try one of these").wait_for()
        drop(page, "film.png", picture(film.pixels))
        assert "hazy" in page.locator(".card", has_text="my-graphcovidnet").inner_text()
