"""A fresh server, and Chromium signed in to it with `probes.js` in every page."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.server import Server, serving


@contextmanager
def signed_in(folder: Path) -> Iterator[tuple[Server, Page]]:
    with serving(folder) as server, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=server.url, viewport={"width": 1280, "height": 900})
        page.set_default_timeout(1_800_000)
        page.add_init_script(path=Path(__file__).with_name("probes.js"))
        page.goto(server.link)
        page.evaluate("painted(0)")
        yield server, page
