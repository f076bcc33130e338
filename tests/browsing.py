"""Headless Chromium for the tests of pages. A test module imports the fixture `browser`."""

import shutil
from contextlib import contextmanager

import pytest

# Without these, Chromium itself calls home for updates, variations and safe browsing.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield chromium
        chromium.close()


@contextmanager
def opened(browser, report):
    """A report, fully drawn with the network off. It may neither complain nor fetch anything."""
    problems = []
    with browser.new_context(offline=True, viewport={"width": 1200, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("console", lambda m: m.type in {"error", "warning"} and problems.append(m.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda r: r.url.startswith("http") and problems.append(r.url))
        page.goto(report.resolve().as_uri())
        settle(page)
        yield page
    assert problems == []


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")


def choose(page, menu, **option):
    page.locator(f"select[name={menu}]").first.select_option(**option)
    settle(page)


def traces(page, panel):
    """The `x` and `y` of each named line in a panel's first figure."""
    found = page.locator(f"[data-panel={panel}] .plot").first.evaluate(
        "plot => plot.data.map(({name, x, y}) => [name, Array.from(x), Array.from(y ?? [])])"
    )
    return {name: (x, y) for name, x, y in found}
