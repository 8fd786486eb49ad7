import io
import os
import re
import shutil

import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from benchmarks.driving import (
    CHROMIUM,
    await_slice,
    await_viewer,
    chromium,
    drop,
    drop_paths,
    reading_of,
    serving,
    settle,
    time_scrolling,
    visit,
)
from benchmarks.files import SECRETS, ct_dicom, dicom, picture, zipped
from benchmarks.inputs import write_study
from covidviz.diagnosis.diagnose import diagnose
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import shipped_classifiers
from covidviz.scans.loader import open_paths

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no Chromium")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def server(served):
    with serving(served) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium(webgl=False) as running:
        yield running


@pytest.fixture
def page(browser, server):
    errors = []
    with visit(browser, "about:blank") as opened:
        opened.on("pageerror", errors.append)
        opened.set_viewport_size({"width": 1280, "height": 720})
        opened.goto(server.url)
        opened.get_by_text("Or try one of these").wait_for()
        yield opened
    assert errors == []


def shows(page, text, pane=0):
    """All that is written on a pane is also its label."""
    canvas = page.locator(".pane canvas").nth(pane)
    expect(canvas).to_have_attribute("aria-label", re.compile(text))
    return canvas.get_attribute("aria-label")


def at(page, x, y):
    """Where on the screen a pixel of an unzoomed picture of 512 x 512 lies."""
    box = page.locator(".pane canvas").first.bounding_box()
    scale = min(box["width"], box["height"]) / 512
    return box["x"] + box["width"] / 2 + (x - 256) * scale, box["y"] + box["height"] / 2 + (
        y - 256
    ) * scale


def drag(page, start, end, button="left"):
    page.mouse.move(*start)
    page.mouse.down(button=button)
    page.mouse.move(*end, steps=2)
    page.mouse.up(button=button)


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path().read_bytes()


def pdf_text(content):
    return "\n".join(sheet.extract_text() for sheet in PdfReader(io.BytesIO(content)).pages)


def study(phantom, heights):
    slices = {
        f"Zelda/{number}": ct_dicom(
            phantom.ct_slice(h).hounsfield, -300 * h, PixelSpacing=[0.7, 0.7]
        )
        for number, h in enumerate(heights)
    }
    return zipped(slices)


def bottom(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"]


def test_a_dropped_scan_is_read_privately_and_exported_as_it_is_shown(browser, page, server, film):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.reload()
    drop(page, "my film", dicom(film.pixels))
    assert f"Lung opacity: {diagnose(film).reading.finding}" in reading_of(page, "my film")
    await_viewer(page)
    page.get_by_label("Heat map", exact=True).select_option("graphcovidnet-plus")
    shows(page, "Heat: GraphCovidNet Plus; R; L")
    page.get_by_role("button", name="Invert").click()
    saved = Image.open(io.BytesIO(download(page, "Save as PNG"))).convert("L")

    page.get_by_role("button", name="Export").click()
    page.get_by_label("Title").fill("Łódź <b>round</b>")
    text = pdf_text(download(page, "PDF report"))
    assert "Łódź <b>round</b>" in text and "my film" not in text
    exported = Image.open(io.BytesIO(download(page, "Annotated PNG"))).convert("L")
    spine = film.pixels[len(film.pixels) // 2, film.pixels.shape[1] // 2]
    for image in (saved, exported):
        assert image.getpixel((image.width // 2, image.height // 2)) < 128 < spine
    assert not any(secret in page.content() + text for secret in SECRETS.values())
    with visit(browser, server.url) as other:
        other.get_by_text("Or try one of these").wait_for()
        assert "my film" not in other.content()
    assert [url for url in requested if not url.startswith((server.url, "data:", "blob:"))] == []
    peers = {x.raddr.ip for x in psutil.Process(server.pid).net_connections() if x.raddr}
    assert peers <= {"127.0.0.1"}


@pytest.mark.parametrize("models", [5, 8])
def test_all_of_the_answer_fits_a_small_screen_without_holes(page, served, film, models):
    own = served / "checkpoints"
    for number in range(models - len(shipped_classifiers("cxr"))):
        shutil.copytree(find_checkpoint("graphcovidnet", "cxr").folder, own / f"cxr-mine-{number}")
    try:
        drop(page, "film.png", picture(film.pixels))
        await_viewer(page)
    finally:
        shutil.rmtree(own, ignore_errors=True)
    fold = page.locator(".disclaimer").bounding_box()["y"]
    assert all(bottom(page.locator(x)) <= fold for x in (".viewer", ".panels", ".cards"))
    assert page.locator(".pane").bounding_box()["height"] > 520
    cards = [card.bounding_box() for card in page.locator(".card").all()]
    ends = {box["y"]: round(box["x"] + box["width"]) for box in cards}
    assert len(cards) == models and len({*ends.values()}) == 1


def test_the_tools_measure_in_hounsfield_units_and_millimetres(page, ct):
    hounsfield = ct.hounsfield.copy()
    hounsfield[20:80, 200:300] = -913
    drop(page, "slice", ct_dicom(hounsfield, PixelSpacing=[0.7, 0.7]))
    await_viewer(page)
    shows(page, "W 1500  L -600; R; L; A; P")
    page.mouse.move(*at(page, 250, 50))
    expect(page.locator(".probe")).to_have_text("-913 HU")
    page.get_by_role("button", name="Region mean").click()
    drag(page, at(page, 210, 30), at(page, 290, 70))
    shows(page, r"Mean -913 HU, SD 0, 12\.\d cm²")
    page.keyboard.press("m")
    drag(page, at(page, 100, 200), at(page, 340, 380))
    assert float(re.search(r"([\d.]+) mm", shows(page, " mm"))[1]) == pytest.approx(210, abs=1.5)

    page.keyboard.press("2")
    shows(page, "W 400  L 40")
    page.keyboard.press("w")
    drag(page, (400, 300), (450, 300))
    shows(page, r"W 45\d  L 40")
    page.keyboard.press("f")
    page.wait_for_function("document.fullscreenElement")


def test_a_study_keeps_its_view_and_its_figures_follow_what_is_left_out(page, phantom):
    drop(page, "now.zip", study(phantom, (0.3, 0.4, 0.5, 0.6, 0.7)))
    await_viewer(page)
    assert bottom(page.locator(".zones")) <= page.locator(".disclaimer").bounding_box()["y"]
    drag(page, (300, 400), (300, 313), "right")
    curve = page.get_by_role("slider", name="Slice")
    curve.click(position={"x": 5, "y": 20})
    shows(page, "Slice 1 / 5.*Zoom 2.0")
    page.keyboard.press("ArrowDown")
    page.mouse.move(300, 400)
    page.mouse.wheel(0, 100)
    shows(page, "Slice 3 / 5.*Zoom 2.0")
    expect(page.locator(".answers")).to_contain_text("This slice (3)")

    zones = page.locator(".zones").inner_text()
    page.get_by_role("button", name="Leave slice out").click()
    expect(page.locator(".reading")).to_contain_text("Left out by the reader: slice 3.")
    expect(page.locator(".zones")).not_to_have_text(zones, use_inner_text=True)
    shows(page, "Slice 3 / 5, left out.*Zoom 2.0")
    page.get_by_role("button", name="Put slice back").click()
    expect(page.locator(".zones")).to_have_text(zones, use_inner_text=True)
    page.get_by_role("button", name="Coronal").click()
    shows(page, r"Coronal \d+ / 512.*R; L; H; F")


def test_a_prior_scrolls_along_and_is_in_the_report(page, phantom):
    drop(page, "now.zip", study(phantom, (0.3, 0.45, 0.6, 0.75)))
    await_viewer(page)
    page.get_by_role("button", name="Prior").click()
    earlier = study(phantom, (0, 0.01, 0.3, 0.45, 0.6, 0.75))
    page.locator("[data-testid=stPopoverBody] input[type=file]").first.set_input_files(
        {"name": "now.zip", "mimeType": "application/zip", "buffer": earlier}
    )
    page.get_by_text("Siamese distance").wait_for()
    page.mouse.click(200, 400)
    page.keyboard.press("End")
    page.keyboard.press("ArrowUp")
    shows(page, "Current · Slice 3 / 4")
    shows(page, "Prior · Slice 5 / 6", pane=1)
    page.get_by_role("button", name="Export").click()
    text = pdf_text(download(page, "PDF report"))
    assert "Change since the prior" in text and "of slice 3" in text
    assert "now.zip" in text and "Zelda" not in text


def test_dragged_folders_keep_their_names_and_the_open_row_stays(page, tmp_path, film, ct):
    for name, scan in (("smith", film), ("jones", ct)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "chest.png").write_bytes(picture(scan.pixels))
    settle(page)
    zone = page.get_by_test_id("stFileUploaderDropzone").first.bounding_box()
    dragged = {
        "items": [],
        "files": [f"{tmp_path}/jones", f"{tmp_path}/smith"],
        "dragOperationsMask": 1,
    }
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        place = {"x": zone["x"] + 300, "y": zone["y"] + 20}
        devtools.send("Input.dispatchDragEvent", {"type": step, "data": dragged, **place})
    page.locator("tr", has_text="jones/chest.png").click()
    reading_of(page, "jones/chest.png")
    await_viewer(page)
    page.get_by_role("button", name="Invert").click()
    shows(page, "Inverted")
    page.get_by_role("button", name="Scan", exact=True).dblclick()
    page.locator("tr", has_text="smith/chest.png").click()
    reading_of(page, "smith/chest.png")
    assert "Inverted" not in shows(page, "R; L$")

    page.get_by_role("link", name="Learn").click()
    page.locator(".viewer").wait_for(state="detached")
    page.get_by_role("link", name="Diagnose").click()
    expect(page.locator("tr[aria-current=true]")).to_contain_text("smith/chest.png")
    reading_of(page, "smith/chest.png")
    shows(page, "R; L$")


def test_on_a_phone_an_example_opens_at_its_reading(page):
    page.set_viewport_size({"width": 390, "height": 760})
    page.get_by_role("button", name="Phantom CT, ground glass").click()
    await_viewer(page)
    expect(page.locator(".reading")).to_be_in_viewport(ratio=1)
    assert page.get_by_test_id("stMain").evaluate("x => x.scrollWidth <= x.clientWidth")


@pytest.fixture(scope="module")
def long_study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("long") / "study", 300)


def test_a_long_study_scrolls_while_it_is_read_and_then_without_the_server(page, long_study):
    calls = []
    page.on("request", lambda request: calls.append(request.url))
    page.on("websocket", lambda socket: socket.on("framesent", calls.append))
    page.reload()
    drop_paths(page, long_study)
    await_slice(page)
    expect(page.locator(".status")).to_contain_text("Reading")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("2")
    shows(page, "Slice 150 / 300; W 400")

    reading_of(page, "Lung opacity: present")
    await_viewer(page)
    shows(page, "Slice 150 / 300; W 400")
    expect(page.locator(".answers")).to_contain_text("Siamese VGG16")
    expect(page.get_by_label("Heat map", exact=True)).to_contain_text("Siamese VGG16")
    assert sum("/media/" in str(call) for call in calls) > len(long_study)
    calls.clear()
    page.keyboard.press("Home")
    _, milliseconds = time_scrolling(page, len(long_study) - 1)
    shows(page, "Slice 300 / 300")
    assert calls == [] and milliseconds < 30


def test_a_study_that_is_being_read_gives_way_and_one_left_alone_opens_at_its_opacity(
    page, long_study, film
):
    drop_paths(page, long_study)
    await_slice(page)
    drop(page, "film.png", picture(film.pixels))
    reading_of(page, "film.png")
    drop_paths(page, long_study[::5])
    reading_of(page, "Series")
    opening = diagnose(*open_paths(long_study[::5]).entries, models=()).opening_slice
    assert opening != 30
    shows(page, f"Slice {opening + 1} / 60")


def test_leaving_the_page_straight_after_using_the_viewer_shows_no_error(server, browser, film):
    with visit(browser, server.url) as page:
        drop(page, "film.png", picture(film.pixels))
        await_viewer(page)
        page.locator("select").last.select_option(label="Siamese DINOv2")
        page.get_by_role("link", name="Compare").click()
        page.get_by_text("Combined reading").first.wait_for()
        settle(page)
        expect(page.get_by_text("encountered an error")).to_have_count(0)


def test_a_quick_click_straight_after_using_the_viewer_is_not_lost(page, ct):
    drop(page, "slice", ct_dicom(ct.hounsfield))
    await_viewer(page)
    page.keyboard.press("i")
    shows(page, "Inverted")
    page.get_by_text("X-ray", exact=True).click()
    expect(page.get_by_text("This looks like a chest CT")).to_be_visible()
