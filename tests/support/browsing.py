"""Real Chromium, which notes each error and each request to another host."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.engines import UNDER_CI

AXE = os.environ.get("RIVERHEAD_TEST_AXE")
CHROMIUM = shutil.which("chromium")
_SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(each => ["serious", "critical"].includes(each.impact))
    .map(each => `${each.id}: ${each.nodes[0].html}`)"""


@contextmanager
def chromium():
    if not (CHROMIUM and AXE):
        (pytest.fail if UNDER_CI else pytest.skip)("needs `chromium`, and RIVERHEAD_TEST_AXE set to axe.min.js")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def tab(browser, home, **options):
    """It fails if anything went wrong on any page. Only addresses under `home` are fetched."""
    faults = []

    def stop(route):
        faults.append(f"a request to {route.request.url}")
        route.abort()

    with browser.new_context(**options) as context:
        context.route(lambda url: not url.startswith(home), stop)
        page = context.new_page()
        page.on("console", lambda said: said.type in ("error", "warning") and faults.append(f"{page.url}: {said.text}"))
        page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
        yield page
    assert faults == [], faults


def serious_findings(page):
    """axe-core's, and a page that is wider than its window."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Path(AXE).read_text())
    is_too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return page.evaluate(_SERIOUS) + ["it is too wide"] * is_too_wide
