"""Times in Chromium what a biologist waits for, from dropping the files to the download."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator

from benchmarks.browser import signed_in

_METHODS = ("Consensus", "Plaid", "ISA", "k-means")
_SECONDS_TO_FIND_THE_FILES = 3  # in which a new server and a new tab finish starting


def journey(matrix: Path, annotation: Path) -> Iterator[tuple[str, float]]:
    """Each step and its seconds. A page counts once the jobs that it waits for have ended."""
    with TemporaryDirectory() as folder, signed_in(Path(folder)) as (_, page):

        def click(target: Locator) -> float:
            return target.evaluate("(target) => clickThrough(target)")["all"] / 1000

        def link(name: str) -> Locator:
            return page.get_by_role("link", name=name, exact=True).first

        def save(name: str) -> float:
            began = time.perf_counter()
            with page.expect_download() as started:
                page.get_by_role("button", name=name).first.click()
            started.value.path()
            return time.perf_counter() - began

        page.wait_for_timeout(1000 * _SECONDS_TO_FIND_THE_FILES)
        began = time.perf_counter()
        page.get_by_label("Expression matrix").set_input_files(matrix)
        page.get_by_label("Sample annotation").set_input_files(annotation)
        page.get_by_text("✓").nth(1).wait_for()
        yield "Upload", time.perf_counter() - began
        yield "Read, and show the dataset", click(page.get_by_role("button", name="Read the files"))
        yield "New analysis", click(link("New analysis"))
        page.get_by_role("button", name="None").click()
        for method in _METHODS:
            page.get_by_role("checkbox", name=method, exact=True).click()
        launch = page.get_by_role("button", name=f"Run {len(_METHODS)} methods")
        yield f"Run {', '.join(_METHODS)}", click(launch)
        comparison = page.url
        yield "Run page, first visit", click(link("Consensus"))
        yield "Bicluster page, first visit", click(link("Explore this bicluster"))
        yield "Next bicluster's heatmap", page.evaluate("pressNext()")["top"] / 1000
        yield "Heatmap as PNG", save("as PNG")
        yield "Back to the comparison", page.evaluate("follow", comparison)["all"] / 1000
        yield "Download", save("Download")
