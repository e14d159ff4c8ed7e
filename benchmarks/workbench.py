"""Time the workbench in Chromium, beside `seedtopic fit` on the same file. It needs the extra `test`."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from cases import print_header, print_row
from playwright.sync_api import Browser, Page, sync_playwright
from scale import run, write_synthetic

SMALL, LARGE = 20_000, 500_000
PARTS = ("short", "long", "large")
NEW_SEEDS = ("business", "founded", "firm", "brand", "products")
QUERIES = ("river", "album", "born", "village", "church")
IS_FITTED = """revision => document.querySelector("header")?.dataset.revision == revision
    && document.querySelector("#status").matches(".ready")"""


@contextmanager
def opened(browser: Browser, documents: Path, seeds: Path) -> Iterator[Page]:
    with tempfile.TemporaryDirectory() as out, browser.new_page() as page:
        command = [sys.executable, "-m", "seedtopic", "serve", documents, "--seeds", seeds, "--out", out]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                page.set_default_timeout(600_000)
                page.goto(server.stdout.readline())
                wait_for_fit(page, 0)
                page.locator("aside a").first.click()
                page.wait_for_selector("#suggestions form")
                yield page
            finally:
                server.kill()


def wait_for_fit(page: Page, revision: int) -> None:
    page.wait_for_function(f"() => ({IS_FITTED})({revision})", polling=20)


def seconds(step: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    step(*arguments)
    return time.perf_counter() - start


def type_seed(page: Page, seed: str) -> None:
    page.get_by_label("New seeds").fill(seed)
    page.wait_for_selector(f".match:has-text('{seed} is in')")


def add_typed_seed(page: Page, revision: int) -> None:
    page.keyboard.press("Enter")
    wait_for_fit(page, revision)


def search(page: Page, query: str) -> None:
    page.get_by_label("Search").fill(query)
    page.wait_for_selector(f"mark.found:text('{query}')")


def turn_page(page: Page) -> None:
    number = int(page.locator("#page").inner_text().split()[1])
    page.evaluate("document.querySelector('[data-press=ArrowRight]').click()")
    page.wait_for_selector(f"#page:has-text('Page {number + 1} of')")


def refits(browser: Browser, folder: Path, corpora: dict[str, tuple[Path, Path]]) -> None:
    print_header("corpus", "`fit`, s", "a seed's matches, s", "seed to page, s", "ratio to `fit`")
    for name, (documents, seeds) in corpora.items():
        command = "-m", "seedtopic", "fit", documents, "--seeds", seeds, "--out", "fit", "--overwrite"
        fits, previews, edits = [], [], []
        with opened(browser, documents, seeds) as page:
            # They take turns, so that a busy machine slows both alike.
            for revision, seed in enumerate(NEW_SEEDS, start=1):
                fits.append(run(folder, *command)[0])
                previews.append(seconds(type_seed, page, seed))
                edits.append(seconds(add_typed_seed, page, revision))
        figures = *map(median, (fits, previews, edits)), median(edits) / median(fits)
        print_row([name, *(f"{figure:.2f}" for figure in figures)])


def browsing(browser: Browser, documents: Path, seeds: Path) -> None:
    with opened(browser, documents, seeds) as page:
        times = {"a seed's matches": [seconds(type_seed, page, seed) for seed in NEW_SEEDS]}
        topic = page.url
        page.get_by_role("link", name="Documents", exact=True).click()
        times["the next page"] = [seconds(turn_page, page) for _ in range(10)]
        times["a search"] = [seconds(search, page, query) for query in QUERIES]

        page.goto(topic)
        type_seed(page, NEW_SEEDS[0])
        start = time.perf_counter()
        page.keyboard.press("Enter")
        page.wait_for_selector("#status.busy")
        page.get_by_role("link", name="Documents", exact=True).click()
        times["a search, during a refit"] = [
            seconds(search, page, query) for query in ("school", "film", "the")
        ]
        during = times["the next page, during a refit"] = []
        while page.locator("#status.busy").count():
            during.append(seconds(turn_page, page))
            page.wait_for_timeout(500)
        times["that refit"] = [time.perf_counter() - start]
    print_header(f"{LARGE:,} documents", "times", "median, s", "slowest, s")
    for step, taken in times.items():
        print_row([step, len(taken), f"{median(taken):.2f}", f"{max(taken):.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with suite.json, the corpora and seeds/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    data = options.data.resolve()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, browser = Path(scratch), playwright.chromium.launch(executable_path=shutil.which("chromium"))
        corpora = {}
        if "short" in options.only:
            write_synthetic(data, folder, SMALL)
            corpora[f"{SMALL:,} synthetic abstracts"] = folder / f"{SMALL}.csv", folder / "seeds.json"
        if "long" in options.only:
            corpora["`20ng.raw`"] = data / "20ng.raw.jsonl.gz", data / "seeds/20ng.stm-label.json"
        if corpora:
            refits(browser, folder, corpora)
        if "large" in options.only:
            write_synthetic(data, folder, LARGE)
            browsing(browser, folder / f"{LARGE}.csv", folder / "seeds.json")


if __name__ == "__main__":
    main()
