"""A corpus for the workbench's tests, and the steps that they share."""

from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect

from browsers import MARKUP
from support import THEMES, planted

TEXTS, LABELS = planted(240, tuple(THEMES))


def corpus_rows():
    """Every fifth text also has words of another theme. One is long, one has markup, and one is empty."""
    texts = [f"{text} tracking depot" if row % 5 == 0 else text for row, text in enumerate(TEXTS)]
    texts[1] += " today" * 90 + " finale"
    texts[2] += f" {MARKUP}"
    texts[-1] = ""
    return [
        {"id": f"d{row}", "text": text, "team": f"<b>{row % 2}", "date": f"2024-0{1 + row // 40}-15"}
        for row, text in enumerate(texts)
    ]


def settled(page):
    expect(page.locator("#status")).to_have_text("Saved, up to date")
    expect(page.locator("[aria-busy=true], .waiting")).to_have_count(0)
    return page


@contextmanager
def editing(page):
    """Waits until the edit inside it is saved and fitted."""
    revision = int(settled(page).locator("header").get_attribute("data-revision"))
    yield
    expect(page.locator("header")).to_have_attribute("data-revision", str(revision + 1))
    settled(page)


def show(page, tab):
    settled(page).locator("header").get_by_role("link", name=tab).click()
    expect(page.locator("main")).to_have_attribute("data-key", tab.lower())
    return settled(page)


def open_topic(page, name):
    settled(page).locator("aside .entry", has_text=name).first.click()
    expect(page.locator("h1")).to_contain_text(name)
    return settled(page)


def add_seed(page, seed):
    with editing(page):
        page.get_by_label("New seeds").fill(seed)
        page.keyboard.press("Enter")


def download(page, name, folder):
    with page.expect_download() as event:
        page.get_by_role("button", name=name).click()
    event.value.save_as(file := folder / "downloads" / event.value.suggested_filename)
    return file


def ask(address, path, fields=None, *, token=None, **headers):
    """The status and the body of one request, with the right token unless another is given."""
    parts = urlsplit(address)
    query = parts.query if token is None else urlencode({"token": token})
    connection = HTTPConnection(parts.hostname, parts.port)
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    target = f"{path}{'&' if '?' in path else '?'}{query}"
    connection.request("GET" if fields is None else "POST", target, urlencode(fields or {}), headers)
    with connection.getresponse() as response:
        answer = response.status, response.read().decode(errors="replace")
    connection.close()
    return answer
