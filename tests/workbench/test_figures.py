"""Every count and percentage on both pages is worked out again from the result files and the texts."""

import re
import shutil
from collections import Counter

import pytest
from benches import LABELS, add_seed, corpus_rows, download, open_topic, settled, show
from playwright.sync_api import expect

from browsers import needs_browser
from seedtopic.cli import main
from support import SEEDS, read_csv, write_rows

SHARED = {
    "billing": [*SEEDS["billing"], "tracking", "customer"],
    "delivery": [*SEEDS["delivery"], "tracking"],
    "login": ["captcha", "depot", "customer", "warehouse", "doorstep"],
}
TEXTS = {row["id"]: row["text"] for row in corpus_rows()}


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


def check_list(page, rows, names, learned):
    assert figures(page.locator(".passages")) == ([] if learned is rows else [str(len(learned))])
    sure = [row for row in rows if float(row["confidence"] or 0) >= 0.8]
    assert figures(page.locator("h1, .summary")) == [str(len(names)), "240", percent(sure, rows), "80%", "1"]
    sizes = sorted(([row for row in rows if row["topic"] == name] for name in names), key=len, reverse=True)
    assert figures(page.locator("#topics .size")) == [
        f for own in sizes for f in (str(len(own)), percent(own, rows))
    ]


def check_topic(part, name, documents, learned, quoted):
    """`learned` are the rows that the model learned from, and `quoted` those that this page quotes."""

    def holding(seeds):
        return [row for row in learned if set(row.get("text", TEXTS[row["id"]]).split()) & set(seeds)]

    def here(some):
        return [row for row in some if row["topic"] == name]

    own = here(learned)
    assert figures(part.locator(".extent")) == [
        str(len(here(documents))),
        percent(here(documents), documents),
    ]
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
        id = cite.locator(".id").text_content()
        assert figures(cite) in [cited(row) for row in here(quoted) if row["id"] == id]


def cited(row):
    second = [f"{share:.0%}" for _, share in filter(None, [runner_up(row)])]
    return [f"{float(row['confidence']):.0%}", *second]


def check_confusion(report, rows):
    given = (
        row["topic"] if row["topic"] in SHARED else "(free)" if row["topic"] else "(none)" for row in rows
    )
    pairs, columns = Counter(zip(LABELS, given, strict=True)), [*SHARED, "(free)", "(none)"]
    assert [name.split()[1] for name in report.locator(".confusion thead th").all_inner_texts()] == columns
    for place, label in enumerate([*SHARED, "garden"]):
        line, counts = report.locator(".confusion tbody tr").nth(place), [pairs[label, c] for c in columns]
        assert line.locator("bdi").inner_text() == label
        assert line.locator("td").all_inner_texts() == [str(count or "") for count in counts]
        largest = [str(count) for count in sorted(counts, reverse=True)[:3] if count]
        assert figures(report.locator(".destinations td").nth(place)) == largest
    scores = report.locator(".scores tr", has_text="f1_macro")
    found, true = (Counter(pair[side] for pair in pairs.elements()) for side in (1, 0))
    f1 = sum(2 * pairs[name, name] / (found[name] + true[name]) for name in SHARED) / len(SHARED)
    assert scores.locator(".number").inner_text() == f"{f1:.3f}"


def evaluated_results(page, folder):
    """The downloaded results, after `evaluate` has added to their report, and with a table of passages."""
    shutil.unpack_archive(download(page, "results.zip", folder), results := folder / "results")
    rows = [row | {"label": label} for row, label in zip(corpus_rows(), LABELS, strict=True)]
    write_rows(labelled := folder / "labelled.jsonl", rows)
    assert main(["evaluate", str(results), str(labelled), "--label-column", "label"]) == 0
    assert (
        main(["predict", str(results), str(labelled), "--per-passage", "--out", str(folder / "passages.csv")])
        == 0
    )
    return results


@needs_browser
@pytest.mark.parametrize("passages", ["off", 6])
def test_both_pages_agree_with_documents_csv(start, visit, browser, tmp_path, passages):
    page = show(visit(start(SHARED, unseeded=1, passages=passages)), "Download")
    results, names = evaluated_results(page, tmp_path), [*SHARED, "unseeded-1"]
    rows = read_csv(results / "documents.csv")
    learned = rows if passages == "off" else read_csv(tmp_path / "passages.csv")
    with browser.new_page() as report:
        report.goto((results / "report.html").as_uri())
        check_list(report, rows, names, learned)
        check_confusion(report, rows)
        assert report.locator(".went").count()
        assert report.locator(".rivals .part").count()
        for position, name in enumerate(names):
            check_topic(report.locator(f"#topic-{position}"), name, rows, learned, quoted=learned)
    check_list(show(page, "Topics"), rows, names, learned)
    for position, name in enumerate(names):
        title = page.locator("aside .title").nth(position).inner_text()
        check_topic(open_topic(page, title).locator("main"), name, rows, learned, quoted=rows + learned)
        assert page.locator("#passages cite").count() == (0 if passages == "off" else 5)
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
