"""Each thing that a user can do, in a real browser."""

import json
import re
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager

from benches import LABELS, add_seed, corpus_rows, download, editing, open_topic, settled, show
from playwright.sync_api import expect

from browsers import MARKUP, needs_browser
from seedtopic.workbench import bench
from support import SEEDS, THEMES, read_csv

pytestmark = needs_browser
KEYS = {"billing": "1", "delivery": "2", "login": "3", "garden": "0"}


def saved_seeds(folder):
    return json.loads((folder / "out/seeds.json").read_text("utf-8"))


def label_truly(page, count):
    """From the keyboard. Gives each document's id with its label."""
    given = {}
    for _ in range(count):
        row = int(page.locator(".question").get_attribute("data-row"))
        page.keyboard.press(KEYS[LABELS[row]])
        expect(page.locator(f".question[data-row='{row}']")).to_have_count(0)
        given[f"d{row}"] = LABELS[row].replace("garden", "other")
    return given


def test_reading_searching_and_filtering(start, visit):
    page = show(visit(f"{start()}#document?row=999"), "Documents")
    expect(page.locator("#message")).to_contain_text("from 0 to 239")
    expect(page.locator("#total")).to_have_text("240 documents")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".document .id")).to_have_text([f"d{row}" for row in range(20, 40)])

    page.get_by_label("Search").fill('TULIP "rose soil"')
    ids = [row["id"] for row in corpus_rows() if "tulip" in row["text"] and "rose soil" in row["text"]]
    expect(page.locator(".document .id")).to_have_text(ids)
    page.get_by_label("Search").fill("nowhere")
    expect(page.locator(".empty")).to_contain_text("No document matches")
    page.get_by_label("Search").fill("FINAL")
    expect(page.locator(".document mark.found")).to_have_text("final")
    page.get_by_role("link", name="Read all").click()
    expect(page.locator(".text")).to_have_text(corpus_rows()[1]["text"])

    show(page, "Documents").locator("[name=topic]").select_option("login")
    expect(page.locator(".document .title")).to_have_text(["login"] * 20)
    assert set(page.locator(".document mark.seed").all_inner_texts()) == set(SEEDS["login"])
    deciding = page.locator(".document mark.deciding").all_inner_texts()
    assert sum(word in THEMES["login"] for word in deciding) > 0.9 * len(deciding) > 20
    page.locator("[name=topic]").select_option("")
    page.locator("[name=only]").select_option("unsorted")
    expect(page.locator(".document .id")).to_have_text(["d239"])


def test_editing_seeds_and_topics_and_undoing_it(start, visit, tmp_path):
    page = open_topic(visit(start()), "billing")
    page.get_by_label("New seeds").fill("tul*")
    holders = sum("tulip" in row["text"] for row in corpus_rows())
    expect(page.locator(".match")).to_contain_text(f"tul* is in {holders} documents")
    expect(page.locator(".context mark").first).to_have_text("tulip")
    page.get_by_label("New seeds").fill("balanse")
    expect(page.locator(".match")).to_contain_text("no document has this word. Close to it are balance")
    add_seed(page, "balanse")
    expect(page.locator(".notice")).to_contain_text("no document contains 'balanse' (close: 'balance')")
    with editing(page):
        page.get_by_label("Remove balanse").click()

    before = page.locator("aside .count").all_inner_texts()
    add_seed(page, THEMES["garden"].replace(" ", ", "))
    expect(page.get_by_label("New seeds")).to_have_value("")
    expect(page.locator("#changes")).to_contain_text(re.compile(r"\d\d from no named topic to billing"))
    with editing(page):
        page.get_by_role("button", name="Undo").click()
    assert (page.locator("aside .count").all_inner_texts(), saved_seeds(tmp_path)) == (before, SEEDS)

    word = page.locator("#suggestions button").first.get_attribute("value")
    assert word in THEMES["billing"].split()
    with editing(page):
        page.locator("#suggestions button").first.click()
    with editing(page):
        page.get_by_label("Remove invoice").click()
    page.get_by_text("Rename or remove").click()
    with editing(page):
        page.get_by_label("New name").fill("money")
        page.keyboard.press("Enter")
    expect(page.locator("#changes")).to_contain_text("moved no document")
    open_topic(page, "login").get_by_text("Rename or remove").click()
    with editing(page):
        page.get_by_role("button", name="Remove this topic").click()
    assert saved_seeds(tmp_path) == {"money": ["refund", word], "delivery": SEEDS["delivery"]}

    page.get_by_text("Look for themes").click()
    with editing(page):
        page.get_by_role("button", name="Accept").first.click()
    assert set(list(saved_seeds(tmp_path).values())[2]) < set(f"{THEMES['login']} {THEMES['garden']}".split())


def test_starting_without_seeds_and_naming_a_free_topic(start, visit, tmp_path):
    page = settled(visit(start(None, unseeded=4)))
    expect(page.locator(".welcome")).to_contain_text("no seeds yet")
    expect(show(page, "Review").locator(".empty")).to_contain_text("add a topic")
    titles = page.locator("aside .title").all_inner_texts()
    [title] = (title for title in titles if set(title.split(", ")) < set(THEMES["garden"].split()))
    open_topic(page, title).get_by_label("Name", exact=True).fill("plants")
    with editing(page):
        page.get_by_role("button", name="Name this topic").click()
    expect(page.locator("h1 .title")).to_have_text("plants")
    assert saved_seeds(tmp_path)["plants"][:3] == title.split(", ")
    assert {LABELS[int(id[1:])] for id in page.locator(".document .id").all_inner_texts()} == {"garden"}


def test_a_refit_leaves_the_page_alive_and_a_failed_one_can_be_undone(start, visit, monkeypatch):
    page, may_fit, real = settled(visit(start())), threading.Event(), bench.fit_work
    monkeypatch.setattr(bench, "fit_work", lambda *given: may_fit.wait() and real(*given))
    try:
        page.get_by_label("Name", exact=True).fill("absent")
        page.get_by_label("Seeds").fill("zebra")
        page.get_by_role("button", name="Add topic").click()
        expect(page.locator("h1")).to_have_text("absent")
        page.get_by_role("link", name="Documents", exact=True).click()
        page.get_by_label("Search").fill("d17")
        expect(page.locator(".document .id")).to_have_text(["d17"])
        expect(page.locator("#status")).to_have_text("Saved, fitting…")
    finally:
        may_fit.set()
    expect(page.locator("#failure")).to_contain_text("no document contains 'zebra'")
    expect(page.get_by_label("Search")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("Control+z")
    expect(settled(page).locator("#failure")).to_have_count(0)


def test_labelling_and_auditing_give_what_the_commands_give(start, visit, documents, run, tmp_path):
    page, out = show(visit(start()), "Review"), tmp_path / "out"
    page.keyboard.press("n")
    labels = label_truly(page, 4)
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".answers [aria-pressed=true]")).to_have_attribute("value", list(labels.values())[-1])
    page.keyboard.press("/")
    with editing(page):
        page.keyboard.type("Login; billing\n")
    labels[list(labels)[-1]] = "login; billing"
    assert {row["id"]: row["topic"] for row in read_csv(out / "labels.csv")} == labels

    show(page, "Audit").get_by_label("Documents").fill("12")
    page.get_by_role("button", name="Draw a sample").click()
    expect(page.locator(".question")).to_be_visible()
    expect(page.locator(".question :is(mark, cite, [aria-pressed=true])")).to_have_count(0)
    label_truly(page, 12)
    expect(page.locator("#accuracy ~ .note")).to_contain_text("From 12 answers")

    run("fit", documents, "--seeds", out / "seeds.json", "--labels", out / "labels.csv", "--out", out)
    audit = json.loads(run("audit", out, documents, "--sample", out / "audit.csv", "--json").out)
    shown = "{value:.0%} ({low:.0%} to {high:.0%})".format
    expect(page.locator("#accuracy")).to_have_text(f"Accuracy {shown(**audit['accuracy'])}")
    expected = [shown(**figure) for topic in audit["topics"].values() for figure in topic.values()]
    expect(page.locator("#audited td")).to_have_text(expected)
    with zipfile.ZipFile(download(show(page, "Download"), "results.zip", tmp_path)) as results:
        for name in ("documents.csv", "topics.csv", "report.html"):
            assert results.read(name) == (out / name).read_bytes()
    assert download(page, "documents.csv", tmp_path).read_bytes() == (out / "documents.csv").read_bytes()

    show(page, "Shares").get_by_label("Correct by the audit").check()
    expect(page.locator("[data-panel]")).to_contain_text("corrected by a labelled sample")


def test_shares_by_group_and_over_time(start, visit, tmp_path):
    page = show(visit(start()), "Shares")
    page.locator("[name=by]").select_option("team")
    expect(page.locator("figure").first.locator(".share-line bdi")).to_have_text(["<b>0", "<b>1"])
    page.locator("[name=every]").select_option("month")
    expect(page.locator("[data-panel] .alert")).to_contain_text("In the column 'team'")
    page.locator("[name=by]").select_option("date")
    expect(page.locator("figure polyline")).to_have_count(4)
    rows = read_csv(download(page, "Download shares.csv", tmp_path))
    assert [row["group"] for row in rows[::4]] == [f"2024-0{month}" for month in range(1, 7)]
    for row in rows:
        line = page.locator(f"[data-group='{row['group']}'][data-topic='{row['topic']}'] .figures")
        assert line.text_content() == "{:.0%} ({:.0%} to {:.0%})".format(*map(float, list(row.values())[3:]))


def test_two_tabs_add_up_and_each_sees_the_other(start, visit, tmp_path):
    address = start()
    first, second = (open_topic(visit(address), "billing") for _ in range(2))
    second.get_by_label("New seeds").fill("fee")
    add_seed(first, "tax")
    expect(second.locator(".seeds td:first-child")).to_have_text(["invoice", "refund", "tax"])
    with editing(second):
        second.get_by_role("button", name="Add seed").click()
    assert saved_seeds(tmp_path)["billing"] == ["invoice", "refund", "tax", "fee"]


def test_markup_stays_text_in_every_view_on_a_phone(start, visit, tmp_path):
    name = f"=<i>'&#{MARKUP}"
    page = settled(visit(start(title=MARKUP)))
    open_topic(page, "login").get_by_text("Rename or remove").click()
    with editing(page):
        page.get_by_label("New name").fill(name)
        page.keyboard.press("Enter")
    add_seed(page, "token")
    assert saved_seeds(tmp_path)[name] == ["password", "reset", "token"]
    page.set_viewport_size({"width": 360, "height": 700})
    with editing(page):
        show(page, "Documents").locator(".document select").nth(2).select_option(name)
    expect(page.locator(".document").nth(2).locator(".text")).to_contain_text(MARKUP)
    expect(page.locator(".document cite").nth(2)).to_contain_text("its topic comes from a label")
    assert read_csv(tmp_path / "out/labels.csv")[0]["topic"] == f"'{name}"
    show(page, "Review").keyboard.press("n")
    expect(page.locator(".answers bdi").nth(2)).to_have_text(name)
    for tab in ("Topics", "Documents", "Review", "Audit", "Shares", "Download"):
        assert show(page, tab).locator("img, i").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.title() == f"{MARKUP} · seedtopic"


@contextmanager
def served(*arguments):
    command = [sys.executable, "-m", "seedtopic", "serve", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def test_the_command_needs_its_token_and_resumes_after_a_kill(visit, documents, tmp_path):
    inputs = {file: file.read_bytes() for file in tmp_path.iterdir()}
    arguments = documents, "--seeds", tmp_path / "mine.json", "--out", tmp_path / "out"
    with served(*arguments) as (_, address):
        expect(visit(address.partition("?")[0]).locator("body")).to_contain_text("Open the whole address")
        page = open_topic(visit(address), "billing")
        add_seed(page, "tulip")
        with editing(page):
            show(page, "Documents").locator(".document select").first.select_option("login")
        sizes = page.locator("aside .count").all_inner_texts()
    expect(page.locator("#message")).to_contain_text("Your work is saved")

    with served(*arguments) as (process, again):
        assert again.partition("?")[2] != address.partition("?")[2]
        page = open_topic(visit(again), "billing")
        assert "tulip" in page.locator(".seeds td:first-child").all_inner_texts()
        assert page.locator("aside .count").all_inner_texts() == sizes
        expect(show(page, "Documents").locator(".document select").first).to_have_value("login")
        if sys.platform != "win32":
            process.terminate()
            assert process.wait() == 0
    assert {file: file.read_bytes() for file in inputs} == inputs


def test_on_a_phone_a_seed_can_be_removed_without_scrolling_sideways(start, visit):
    page = open_topic(visit(start()), "billing")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.get_by_label("Remove invoice")).to_be_in_viewport(ratio=1)
