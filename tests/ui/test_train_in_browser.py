import os

import pytest
from playwright.sync_api import expect

from benchmarks.driving import CHROMIUM, choose, chromium, drop, serving, visit
from benchmarks.files import picture, zipped

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no Chromium")


def test_from_a_zip_through_training_to_a_diagnosis(tmp_path, phantoms, film):
    classes = ["clear", "hazy"]
    files = {
        f"set/{classes[int(x.name[:2]) % 2]}/{x.name}": x.read_bytes()
        for x in phantoms.glob("*-[01].png")
    }
    home = tmp_path / "served"
    with serving(home) as server, chromium() as browser:
        page = visit(browser, f"{server.url}/train")
        page.get_by_role("button", name="Upload").click()
        drop(page, "letter.pdf", b"%PDF-1.4")
        page.get_by_test_id("stAlertContentError").wait_for()
        drop(page, "kaggle.zip", zipped(files))
        page.get_by_text("The input check doubts").wait_for()
        choose(page, "Model", "GraphCovidNet")
        page.get_by_text("--model graphcovidnet").wait_for()
        page.get_by_text("Advanced").click()
        page.get_by_label("Epochs").fill("1")
        page.keyboard.press("Enter")
        page.get_by_text("--epochs 1").wait_for()
        page.get_by_role("button", name="Start training").dblclick(delay=40)
        page.get_by_test_id("stMain").get_by_role("button", name="Stop").wait_for()
        page.reload()
        page.get_by_text("Runs", exact=True).click()
        page.get_by_text("Worst mistakes").wait_for()
        page.locator(".js-plotly-plot .scatterlayer .trace").first.wait_for(state="attached")
        assert len([*home.glob("runs/*/job.json")]) == 1

        page.get_by_text("Your models", exact=True).click()
        page.get_by_text("These answer on Diagnose").wait_for()
        expect(page.get_by_text("Worst mistakes")).to_be_hidden(timeout=180_000)
        page.get_by_role("button", name="Delete").click()
        page.get_by_role("button", name="Yes, delete it").dblclick(delay=40)
        page.get_by_role("button", name="Restore").click()
        page.get_by_role("button", name="Rename").wait_for()
        expect(page.get_by_role("button", name="Yes, delete it")).to_be_hidden()

        page.get_by_role("link", name="Diagnose").click()
        page.get_by_text("Or try one of these").wait_for()
        drop(page, "film.png", picture(film.pixels))
        assert "hazy" in page.locator(".card", has_text="my-graphcovidnet").inner_text()
