"""Every count and percentage on both pages is worked out again from documents.csv and the texts."""

import re
from collections import Counter

from benches import add_seed, corpus_rows, download, open_topic, settled, show
from playwright.sync_api import expect

from browsers import needs_browser
from support import SEEDS, read_csv

SHARED = {
    "billing": [*SEEDS["billing"], "tracking", "customer"],
    "delivery": [*SEEDS["delivery"], "tracking"],
    "login": ["captcha", "depot", "customer"],
}
WORDS = {row["id"]: set(row["text"].split()) for row in corpus_rows()}


def figures(locator):
    """The numbers in it, apart from those in the names of topics."""
    text = locator.evaluate_all(
        """nodes => nodes.map(node => {
            const copy = node.cloneNode(true);
            copy.querySelectorAll("bdi, .ordinal, .tag").forEach(name => name.remove());
            return copy.textContent;
        }).join(" ")"""
    )
    return re.findall(r"\d+%?", text)


def percent(part, whole):
    return f"{len(part) / len(whole):.0%}"


def runner_up(row):
    others = {name[2:]: float(row[name]) for name in row if name[:2] == "p_" and name[2:] != row["topic"]}
    name = max(others, key=others.get)
    return (name, others[name]) if others[name] >= 0.1 else None


def commonest(names, whole, count, least=1):
    times = sorted((n for n in Counter(filter(None, names)).values() if n >= least), reverse=True)
    return [figure for n in times[:count] for figure in (str(n), f"{n / len(whole):.0%}")]


def check_list(page, rows, names):
    sure = [row for row in rows if float(row["confidence"] or 0) >= 0.8]
    assert figures(page.locator("h1, .summary")) == [str(len(names)), "240", percent(sure, rows), "80%", "1"]
    sizes = sorted(([row for row in rows if row["topic"] == name] for name in names), key=len, reverse=True)
    assert figures(page.locator("#topics .size")) == [
        f for own in sizes for f in (str(len(own)), percent(own, rows))
    ]


def check_topic(part, rows, name):
    def holding(seeds):
        return [row for row in rows if WORDS[row["id"]] & set(seeds)]

    def here(some):
        return [row for row in some if row["topic"] == name]

    own = here(rows)
    assert figures(part.locator(".extent")) == [str(len(own)), percent(own, rows)]
    seconds = [second[0] for second in map(runner_up, own) if second]
    assert figures(part.locator(".rivals")) == commonest(seconds, own, 3, least=2)
    if name in SHARED:
        holders = holding(SHARED[name])
        health = [percent(here(holders), holders), str(len(holders)), percent(here(holders), own)]
        assert figures(part.locator(".health")) == health
        if part.locator(".went").count():
            assert figures(part.locator(".went")) == commonest([row["topic"] for row in holders], holders, 4)
        for seed in SHARED[name]:
            line, holders = part.locator(".seeds tbody tr", has_text=seed), holding([seed])
            assert figures(line.locator("td")) == [str(len(holders)), percent(here(holders), holders)]
    assert part.locator("cite").count() >= 6
    for cite in part.locator("cite").all():
        row = rows[int(cite.locator(".id").text_content()[1:])]
        second = [f"{share:.0%}" for _, share in filter(None, [runner_up(row)])]
        assert (row["topic"], figures(cite)) == (name, [f"{float(row['confidence']):.0%}", *second])


@needs_browser
def test_both_pages_agree_with_documents_csv(start, visit, browser, tmp_path):
    page = show(visit(start(SHARED, unseeded=1)), "Download")
    rows, names = read_csv(download(page, "documents.csv", tmp_path)), [*SHARED, "unseeded-1"]
    with browser.new_page() as report:
        report.goto(download(page, "report.html", tmp_path).as_uri())
        check_list(report, rows, names)
        assert report.locator(".went").count()
        assert report.locator(".rivals .part").count()
        for position, name in enumerate(names):
            check_topic(report.locator(f"#topic-{position}"), rows, name)
    check_list(show(page, "Topics"), rows, names)
    for position, name in enumerate(names):
        title = page.locator("aside .title").nth(position).inner_text()
        check_topic(open_topic(page, title).locator("main"), rows, name)
        assert figures(page.locator("aside .size").nth(position)) == figures(page.locator(".extent"))
    show(page, "Shares")
    for name in SHARED:
        share = sum(float(row[f"p_{name}"] or 0) for row in rows) / len(rows)
        expect(page.locator(f"[data-topic={name}] .value")).to_have_text(f"{share:.0%}")

    add_seed(open_topic(page, "login"), "tulip, rose, soil, hedge, lawn")
    after = read_csv(download(show(page, "Download"), "documents.csv", tmp_path))
    show(page, "Topics")
    old, new = ([row["topic"] if row["topic"] in SHARED else "" for row in some] for some in (rows, after))
    moves = Counter(pair for pair in zip(old, new, strict=True) if pair[0] != pair[1])
    assert figures(page.locator("#changes")) == [
        str(moves.total()),
        *(str(n) for _, n in moves.most_common(3)),
    ]
    growth = [f"{change:+}" for name in SHARED if (change := new.count(name) - old.count(name))]
    assert page.locator(".growth").all_inner_texts() == growth != []
    settled(page).locator("#changes a").click()
    expect(page.locator("#total")).to_have_text(f"{moves.total()} documents")
