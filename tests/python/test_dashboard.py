"""The dashboards in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


def with_changes(path):
    return path, 7 + path.read_text().count("Dashed lines are the two levels")


@pytest.fixture(scope="module")
def pages(coalmine, demo, real_logs, cycles, tmp_path_factory):
    """Each dashboard, and how many charts it has."""
    real, history = (tmp_path_factory.mktemp("pages") / "page.html" for _ in range(2))
    coalmine("report", real_logs / "solo", "--window", "all", "--render-html", real)
    coalmine("history", cycles, "--window", "all", "--render-html", history)
    return {
        "demo": with_changes(demo / "report.html"),
        "real": with_changes(real),
        "history": (history, 4),
    }


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize("name", ["demo", "real", "history"])
def test_a_dashboard_has_its_charts_and_needs_nothing_else(browser, pages, name, width):
    path, charts = pages[name]
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, faults = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")

    assert (requests, faults) == ([path.as_uri()], [])
    expect(page.locator("figure svg")).to_have_count(charts)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    point = page.locator(".point").last
    expect(point.locator(".tip")).to_be_hidden()
    point.locator("circle").hover()
    expect(point.locator(".tip")).to_be_visible()
