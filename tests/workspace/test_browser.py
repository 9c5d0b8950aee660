"""The MLflow UI and the report, in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ipocast.core.catalog import TASKS
from ipocast.core.files import read_json, write_json
from tests.workspace.driving import contents, server, wait_for

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        outside = []
        page.route(
            lambda url: not url.startswith(("http://127.0.0.1:", "file:")),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield page
    assert outside == []


def test_a_champion_set_by_hand_in_the_ui_is_honoured(peak_workspace, page, ipocast):
    page.set_viewport_size({"width": 1600, "height": 1000})
    with server(peak_workspace, "ipocast ui") as address:
        page.goto(address)
        page.get_by_role("link", name="demo-peak").first.click()
        expect(page.get_by_role("columnheader", name="uss_peak").first).to_be_visible()
        assert page.get_by_text("Ask questions about your").count() == 0
        page.get_by_role("link", name="(selected)").first.click()
        expect(page.get_by_text("code_version").first).to_be_visible()
        page.get_by_role("tab", name="Artifacts").click()
        expect(page.get_by_text("index.html").first).to_be_visible()

        page.goto(f"{address}/#/models/demo-peak/versions/1")
        expect(page.get_by_text("Holdout scores, with 95% intervals")).to_be_visible()
        page.get_by_title("Edit aliases").click()
        page.get_by_role("dialog").get_by_role("combobox").fill("champion")
        page.keyboard.press("Enter")
        page.get_by_role("dialog").get_by_role("heading").click()
        page.get_by_role("button", name="Save aliases").click()
        wait_for(lambda: ("demo-peak", "champion", 1) in contents(peak_workspace)["aliases"])
    assert ": the champion" in ipocast("predict", "peak").err
    assert "by hand" in ipocast("history", "peak").out


def test_the_report_stands_alone_fits_a_phone_and_keeps_text_as_text(
    workspace, page, ipocast, tmp_path
):
    findings = read_json(path := workspace / "reports/peak/findings.json")
    findings["sections"][0]["table"]["rows"][0][0] = "<script>document.title = 1</script>"
    write_json(path, findings)
    ipocast("stage", "report")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(shutil.copy(workspace / "reports/index.html", tmp_path / "sent.html").as_uri())
    assert "simulated" in page.title()
    assert page.locator(".card").count() == len(TASKS)
    assert page.get_by_text("<script>document.title = 1</script>").count() == 1
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 5 * len(TASKS)
    assert all(widths)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
