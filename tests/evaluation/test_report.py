import json
import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from seedtopic.cli import main
from seedtopic.evaluation.report.content import second_choices
from support import SEEDS, planted, write_rows

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
ATTACK = '<img src=x onerror="document.title=1"></svg><!-- /evaluation -->{{7*7}}'
TOPICS = [f"<i>{ATTACK}", "delivery", "w" * 90]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    texts, labels = planted()
    names = dict(zip(SEEDS, TOPICS, strict=True))
    rows = [
        {"id": f"<script>{n}</script>", "text": f"{text} {ATTACK} \ud83d", "label": names[label]}
        for n, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    write_rows(documents := folder / "docs.jsonl", rows)
    (folder / "seeds.json").write_text(json.dumps(dict(zip(TOPICS, SEEDS.values(), strict=True))))
    assert main(["fit", str(documents), "--seeds", str(folder / "seeds.json"), "--out", str(folder)]) == 0
    assert "confusion" not in (folder / "report.html").read_text("utf-8")
    for _ in range(2):
        assert main(["evaluate", str(folder), str(documents), "--label-column", "label"]) == 0
    return folder / "report.html"


def test_users_text_is_escaped_and_evaluating_twice_adds_one_matrix(report):
    page = report.read_text("utf-8")
    assert not any(markup in page for markup in ("<img", "<script", "<i><"))
    assert page.count("grid confusion") == 1


def test_second_choices_by_hand():
    proportions = np.array([[0.6, 0.3, 0.1], [0.9, 0.0, 0.1], [0.1, 0.4, 0.5]], np.float32)
    assert second_choices(proportions).tolist() == [[0, 0.5, 0], [0, 0, 0], [0, 1, 0]]


def test_its_size_does_not_follow_the_documents(model, tmp_path):
    for count in (300, 30_000):
        model.save_results(tmp_path / str(count), planted(300)[0] * (count // 300))
    small, large = ((tmp_path / name / "report.html").stat().st_size for name in ("300", "30000"))
    assert large < 1.2 * small < 100_000


@pytest.mark.skipif(
    not BROWSER and not os.environ.get("SEEDTOPIC_NEEDS_BROWSER"), reason="no Chromium on the PATH"
)
def test_in_a_browser(report):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=BROWSER) as browser:
        page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert requests == [report.as_uri()]
        assert page.title() == "Topics in 240 documents"
        assert page.locator("#topics .row a").all_inner_texts() == TOPICS
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("#topics .words .seed").count() >= 3
        assert page.locator(".confusion tr:nth-child(3) td").all_inner_texts() == ["", "80", ""]
        assert page.locator("#topic-1 blockquote").count() == 6
        assert ATTACK in page.locator("#topic-1 blockquote").first.inner_text()
        assert page.locator("#topic-1 mark[title^=delivery]").count() >= 20
        assert page.locator("#training svg").count() >= 3
        assert page.pdf().startswith(b"%PDF")
