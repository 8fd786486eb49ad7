import os
import re

import pytest
from playwright.sync_api import expect

from benchmarks.driving import CHROMIUM, chromium, serving, settle, visit
from covidviz import DISCLAIMER

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no Chromium")
expect.set_options(timeout=60_000)

_EDGE_PIXEL = """async (image, [x, y]) => {
    const loaded = Object.assign(new Image(), {src: image.getAttribute("href")});
    await loaded.decode();
    const context = new OffscreenCanvas(loaded.width, loaded.height).getContext("2d");
    context.drawImage(loaded, 0, 0);
    return context.getImageData(x, y, 1, 1).data[0];
}"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """A cold link, to a server that has shown no other page."""
    with (
        serving(tmp_path_factory.mktemp("served")) as server,
        chromium(webgl=False) as browser,
        visit(browser, f"{server.url}/learn?step=graph") as opened,
    ):
        expect(opened.get_by_role("heading", name="From nodes to a graph")).to_be_visible(
            timeout=180_000
        )
        yield opened


def go_to(page, tab, landmark):
    page.get_by_text(tab, exact=True).click()
    page.get_by_text(landmark).wait_for()
    settle(page)


def spot(page, x, y):
    box = page.get_by_role("application").first.bounding_box()
    return box["x"] + (x + 0.5) / 224 * box["width"], box["y"] + (y + 0.5) / 224 * box["height"]


def test_a_cold_link_gets_the_whole_app_and_the_browser_can_go_back(page):
    expect(page.get_by_text(DISCLAIMER)).to_be_visible()
    expect(page.get_by_role("link", name="Compare")).to_be_visible()
    go_to(page, "2 Nodes", "Move the threshold")
    expect(page).to_have_url(re.compile("step=nodes$"))
    page.go_back()
    page.get_by_role("heading", name="From nodes to a graph").wait_for()


def test_the_sums_under_the_pointer_are_the_edge_maps_with_any_kernel(page):
    def check(x, y):
        page.mouse.move(*spot(page, x, y))
        page.get_by_text(f"around x {x}, y {y}").wait_for()
        drawn = page.locator(".kernel image").last.evaluate(_EDGE_PIXEL, [x, y])
        assert page.locator(".result b").inner_text() == str(drawn)

    go_to(page, "1 Edges", "The 3 x 3 pixels")
    check(60, 165)
    go_to(page, "Laplacian", "It measures a bend")
    expect(page.get_by_text("kernel, turned")).to_be_hidden()
    check(97, 60)
    before = page.locator(".kernel image").last.get_attribute("href")
    page.get_by_label("Kernel number 3").fill("-0.5")
    page.get_by_text("don't add up to 0").wait_for()
    expect(page.locator(".kernel image").last).not_to_have_attribute("href", before)
    check(40, 120)
    go_to(page, "Prewitt", "The paper's choice")
    expect(page.get_by_label("Kernel number 3")).to_have_value("1")


def test_on_a_phone_the_sums_are_whole(page):
    go_to(page, "1 Edges", "The 3 x 3 pixels")
    page.set_viewport_size({"width": 360, "height": 760})
    fits = """parts => parts.every(x => {
        const {left, right} = x.getBoundingClientRect();
        return left >= 0 && right <= 360 && x.scrollWidth <= x.clientWidth + 1;
    })"""
    page.wait_for_timeout(500)
    whole = page.locator(".nine > *, .sum output, .result").evaluate_all(fits)
    page.set_viewport_size({"width": 1366, "height": 768})
    assert whole


def test_message_passing_plays_to_its_last_layer(page):
    go_to(page, "4 Message passing", "after layer 1")
    page.get_by_role("button", name="Play").click()
    page.locator(".messages .leading").first.wait_for()
    page.get_by_text("after layer 3").wait_for()
    expect(page.locator(".katex").first).to_contain_text("(3)")


def test_quick_strokes_all_count_and_each_can_be_undone(page):
    go_to(page, "7 Break it", "Each score for opacity")
    image = page.locator("svg[role=application] image")
    pictures = [image.get_attribute("href")]
    for y in (12, 112, 212):
        page.mouse.click(*spot(page, 180, y))
    expect(page.locator("svg[role=application] .box")).to_have_count(0)
    for _ in range(3):
        settle(page)
        pictures.append(image.get_attribute("href"))
        page.get_by_role("button", name="Undo").click()
        expect(image).not_to_have_attribute("href", pictures[-1])
    assert len({*pictures}) == 4 and image.get_attribute("href") == pictures[0]
