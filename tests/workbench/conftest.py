import json
from contextlib import ExitStack

import pytest
from benches import corpus_rows
from playwright.sync_api import expect

from browsers import launched
from seedtopic import read_documents, serving
from support import SEEDS, write_rows

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def documents(tmp_path):
    write_rows(tmp_path / "docs.jsonl", corpus_rows())
    (tmp_path / "mine.json").write_text(json.dumps(SEEDS))
    return tmp_path / "docs.jsonl"


@pytest.fixture
def start(documents, tmp_path):
    """Starts a workbench, and gives its address."""
    with ExitStack() as stack:

        def start(seeds=SEEDS, **options):
            read = read_documents(documents, keep="all")
            return stack.enter_context(serving(read, seeds, out=tmp_path / "out", device="cpu", **options))

        start.stop = stack.close
        yield start


@pytest.fixture
def visit(browser):
    """Opens an address in a new tab. No script may fail, or ask another host."""
    context, faults = browser.new_context(), []

    def visit(address):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda asked: "//127.0.0.1:" in asked.url or faults.append(asked.url))
        page.goto(address)
        return page

    yield visit
    context.close()
    assert not faults
