import json
import re
import shutil

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser

from browsers import MARKUP, launched, needs_browser
from seedtopic import SeededTopicModel
from seedtopic.cli import main
from seedtopic.core.files.seed_files import read_seeds
from seedtopic.core.text.rules import TextRules
from seedtopic.evaluation.report.quotes import excerpt
from seedtopic.evaluation.report.rivals import runners_up
from support import COMMON, SEEDS, THEMES, planted, write_rows

TOPICS = [f"<i>{MARKUP}", "w" * 45 + "1" + "w" * 45, "w" * 45 + "2" + "w" * 45]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    texts, labels = planted()
    names = dict(zip(SEEDS, TOPICS, strict=True))
    rows = [
        {"id": f"<script>{n}</script>", "text": f"{text} {MARKUP} \ud83d", "label": names[label]}
        for n, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    write_rows(documents := folder / "docs.jsonl", rows)
    (folder / "seeds.json").write_text(json.dumps(dict(zip(TOPICS, SEEDS.values(), strict=True))))
    assert main(["fit", str(documents), "--seeds", str(folder / "seeds.json"), "--out", str(folder)]) == 0
    assert "Against the labels" not in (folder / "report.html").read_text("utf-8")
    for _ in range(2):
        assert main(["evaluate", str(folder), str(documents), "--label-column", "label"]) == 0
    return folder / "report.html"


def test_users_text_is_escaped_and_evaluating_twice_adds_one_matrix(report):
    page = report.read_text("utf-8")
    assert not any(markup in page for markup in ("<img", "<script", "<i><"))
    assert page.count("grid confusion") == 1


def parsed(model, texts, folder):
    model.save_results(folder, texts)
    return LexborHTMLParser((folder / "report.html").read_text("utf-8"))


def texts_of(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def evaluated(report, page, folder):
    """This page, after `evaluate` has found it in a copy of the report's folder."""
    shutil.copytree(report.parent, folder, dirs_exist_ok=True)
    (folder / "report.html").write_text(page, "utf-8")
    assert main(["evaluate", str(folder), str(folder / "docs.jsonl"), "--label-column", "label"]) == 0
    return (folder / "report.html").read_text("utf-8")


def test_evaluate_renders_from_the_data_and_explains_each_score(report, tmp_path):
    whole = report.read_text("utf-8")
    assert evaluated(report, whole.partition("<body>")[0], tmp_path) == whole
    page = LexborHTMLParser(whole)
    notes = dict(zip(texts_of(page, ".scores th"), texts_of(page, ".scores .note"), strict=True))
    assert notes["c_v"].endswith("belong together, from 0 to 1 (higher is better)")
    assert list(notes)[:3] == ["f1_macro", "f1_micro", "calibration_error"]
    assert re.search(r"95% interval.*: 0\.9\d\d to 1\.000$", notes["f1_micro"])
    assert notes["perplexity"].endswith("(lower is better)")
    assert not [note for note in notes.values() if "`" in note or len(note) < 30]


def test_evaluate_adds_to_a_report_without_data_and_leaves_other_pages_alone(report, tmp_path):
    page = evaluated(report, "<h1>Old</h1><!-- evaluation -->x<!-- /evaluation --><p>End", tmp_path)
    assert (page[:12], page[-6:], page.count("grid confusion")) == ("<h1>Old</h1>", "<p>End", 1)
    assert evaluated(report, "<h1>Mine</h1>", tmp_path) == "<h1>Mine</h1>"


def test_a_runner_up_has_a_tenth_of_the_words():
    proportions = np.array([[0.6, 0.3, 0.1], [0.91, 0.0, 0.09], [0.1, 0.4, 0.5]], np.float32)
    assert runners_up(proportions, np.array([0, 0, 2])).tolist() == [1, -1, 1]


def test_rivals_are_named_or_said_to_be_absent(model, tmp_path):
    pure = [THEMES[name] for name in SEEDS] * 10
    assert texts_of(parsed(model, pure, tmp_path / "pure"), "#relations p")[-1] == "No topic has a rival."
    page = parsed(model, [*pure, *[THEMES["billing"] + " password reset token"] * 10], tmp_path / "mixed")
    assert texts_of(page, "#relations .pair") == ["1billinglogin (10, or 50%)."]


def test_only_the_few_deciding_words_and_the_seeds_are_marked(model):
    explanation = model.explain(f"{COMMON} Overdue TAX van, invoice")
    marked = {piece.text: piece.mark for piece in explanation.pieces if piece.mark}
    assert marked == {"Overdue": "deciding", "TAX": "deciding", "invoice": "seed"}
    assert len(model.explain(THEMES["billing"]).deciding) == 5


def test_a_word_that_speaks_against_the_topic_did_not_decide_it_after_labels_either():
    model = SeededTopicModel(SEEDS, unseeded=0).fit(planted()[0], labels={0: "billing", 1: "delivery"})
    assert set(model.explain("overdue tax fee van today").deciding) == {"overdue", "tax", "fee"}


def test_an_excerpt_goes_to_the_marked_words_in_all_their_forms():
    text = "filler " * 200 + "my Credit  card was refunded, credit due " + "filler " * 200
    shown = excerpt(text, {"credit card": "seed", "refund*": "deciding"}, TextRules(), 100)
    assert [piece for piece in shown.pieces if piece.mark] == [
        ("Credit card", "seed"),
        ("refunded", "deciding"),
    ]
    assert {shown.pieces[0].text.split()[0], shown.pieces[-1].text.split()[-1]} == {"filler"}
    assert shown.cut_before
    assert shown.cut_after


def test_examples_are_no_copies_and_can_be_read_on(model, tmp_path):
    long = THEMES["billing"] + " today" * 100 + " finale"
    page = parsed(model, [*(f"{long} {word}" for word in COMMON.split()), *planted(6)[0]], tmp_path)
    assert [text.count("finale") for text in texts_of(page, "#topic-0 blockquote details")] == [1]


def test_the_typical_examples_are_not_all_from_one_thread(model, tmp_path):
    first, second, *words = THEMES["billing"].split()
    thread = [" ".join([first, second, first, second, word]) for word in words[:5]]
    others = [f"{words[5]} {words[6]} van", *[f"{words[7]} van {words[8]} {words[7]} depot"] * 54]
    page = parsed(model, thread + others, tmp_path)
    assert sum(second in text for text in texts_of(page, "#topic-0 .examples blockquote > div")[:2]) == 1


@pytest.mark.filterwarnings("ignore::seedtopic.SeedTopicWarning")
def test_problems_come_first_and_a_free_topic_can_be_judged(tmp_path):
    texts = planted(400, tuple(THEMES))[0]
    good = [f"good{letter}{other}" for letter in "abcde" for other in "abcdef"]
    texts += [f"parcel van late {word}" for word in good]
    seeds = SEEDS | {"delivery": [*good, "parcel", "absent", "captcha"]}
    model = SeededTopicModel(seeds, unseeded=1).fit(texts)
    page, size = parsed(model, texts, tmp_path), model.assign(texts).sizes()["unseeded-1"]
    listed = texts_of(page, "#topic-1 .seeds td:first-child")
    assert (listed[:2], len(listed)) == (["captcha", "absent"], 33)
    sizes = list(map(int, texts_of(page, "#topics .count")))
    assert sizes == sorted(sizes, reverse=True)
    assert texts_of(page, "#topics .ordinal") != ["1", "2", "3", "4"]
    assert set(texts_of(page, "#topic-3 h3 .title")[0].split(", ")) < set(THEMES["garden"].split())
    assert texts_of(page, "#topic-3 .extent") == [f"{size} documents ({size / 430:.0%})"]
    (tmp_path / "line.txt").write_text(texts_of(page, ".seed-line")[0])
    [words] = read_seeds(tmp_path / "line.txt").values()
    assert set(words) < set(THEMES["garden"].split())


def test_a_warning_says_where_the_documents_went(model, tmp_path):
    texts = [*["invoice parcel courier van depot"] * 12, *["invoice tax"] * 4, *["password token"] * 9]
    page = parsed(model, texts, tmp_path)
    assert "Replace 'invoice'" in texts_of(page, "body > .alert")[0]
    assert texts_of(page, "body > .alert .part") == ["delivery (12, or 75%);", "billing (4, or 25%)."]
    assert texts_of(page, "#topics .tag.problem") == ["⚠ drifted"]


def test_its_size_does_not_follow_the_documents(model, tmp_path):
    for count in (300, 30_000):
        model.save_results(tmp_path / str(count), planted(300)[0] * (count // 300))
    small, large = ((tmp_path / name / "report.html").stat().st_size for name in ("300", "30000"))
    assert large < 1.2 * small < 100_000


@needs_browser
def test_in_a_browser(report):
    with launched() as browser:
        page, requests = browser.new_page(viewport={"width": 360, "height": 700}, color_scheme="dark"), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert requests == [report.as_uri()]
        assert page.title() == "Topics in 240 documents"
        assert page.locator("#topics .title").all_inner_texts() == TOPICS
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("#topics .words .seed").count() >= 3
        assert page.locator(".destinations th:visible").all_inner_texts() == TOPICS
        assert page.locator("#topic-1 blockquote:visible").count() == 6
        page.locator("#topic-1").get_by_text("More documents").click()
        assert page.locator("#topic-1 blockquote:visible").count() == 9
        assert MARKUP in page.locator("#topic-1 blockquote").first.inner_text()
        assert page.locator("#training svg").count() >= 3
        assert all(page.locator(link.get_attribute("href")).count() for link in page.locator("nav a").all())

        paper = "getComputedStyle(document.body).backgroundColor"
        assert page.evaluate(paper) == "rgb(20, 23, 29)"
        page.emulate_media(media="print")
        assert page.evaluate(paper) == "rgb(255, 255, 255)"
        assert page.locator(".confusion tbody tr:nth-child(2) td:visible").all_inner_texts() == ["", "80", ""]
        assert len(set(page.locator(".confusion thead th").all_inner_texts())) == 3
