"""What the workbench refuses, and what it keeps safe."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from benches import ask

from seedtopic import SeedTopicError, serving
from support import SEEDS, read_csv, snapshot, write_rows

TAX = {"topic": "billing", "seeds": "tax"}


def label(address, row, topic, seen=""):
    return ask(address, "/do/label", {"row": row, "label": topic, "seen": seen})


def test_every_request_needs_the_token_the_host_and_the_origin(start, tmp_path):
    address = start()
    port, before = urlsplit(address).port, snapshot(tmp_path)
    assert urlsplit(address).hostname == "127.0.0.1"
    paths = [
        "/",
        "/style.css",
        "/scripts/main.js",
        "/view/topics",
        "/news?version=9999",
        "/download/seeds.json",
    ]
    strangers = [
        {"token": ""},
        {"token": "wröng"},
        {"Host": f"example.test:{port}"},
        {"Origin": "http://example.test"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ]
    for stranger in strangers:
        assert {ask(address, path, **stranger)[0] for path in [*paths, "/nothing"]} == {403}
        assert ask(address, "/do/add-seeds", TAX, **stranger)[0] == 403
    assert snapshot(tmp_path) == before
    assert {ask(address, path, Host=f"localhost:{port}")[0] for path in paths} == {200}


def test_a_bad_edit_is_explained_and_changes_nothing(start, tmp_path):
    address = start({"billing": ["invoice"], "login": ["password"]})
    before = snapshot(tmp_path)
    for action, fields, message in [
        ("add-topic", {"name": "Billing", "seeds": "tax"}, "a topic 'billing' already"),
        ("add-topic", {"name": "unseeded-1", "seeds": "tax"}, "reserved"),
        ("add-topic", {"name": "new", "seeds": " , "}, "Give a seed"),
        ("add-seeds", {"topic": "billing", "seeds": "tax^x"}, "must be a number"),
        ("add-seeds", {"topic": "gone", "seeds": "tax"}, "no topic 'gone'"),
        ("remove-seed", {"topic": "billing", "seed": "invoice"}, "needs a seed"),
        ("rename-topic", {"topic": "billing", "name": "login"}, "already"),
        ("label", {"row": 240, "label": "login", "seen": ""}, "from 0 to 239"),
        ("label", {"row": 0, "label": "biling", "seen": ""}, "Did you mean 'billing'"),
        ("undo", {"revision": 0}, "nothing to undo"),
    ]:
        status, said = ask(address, f"/do/{action}", fields)
        assert (status, message in said) == (400, True), said
    assert snapshot(tmp_path) == before


def test_a_stale_tab_cannot_replace_or_undo_what_it_has_not_seen(start, tmp_path):
    address = start()
    assert label(address, 0, "login")[0] == ask(address, "/do/add-seeds", TAX)[0] == 200
    before = snapshot(tmp_path)
    assert "Another tab" in label(address, 0, "billing")[1]
    for action in ("undo", "remove-topic", "draw-sample"):
        assert (
            "Another tab" in ask(address, f"/do/{action}", {"revision": 1, "topic": "login", "count": 9})[1]
        )
    assert snapshot(tmp_path) == before


def test_labels_follow_their_topic_even_through_a_crash_between_files(start, tmp_path, monkeypatch):
    address, out, real = start(), tmp_path / "out", Path.replace
    label(address, 0, "login")
    label(address, 1, "login; billing")

    def replace_and_copy(file, target):
        real(file, target)
        if not (tmp_path / "crashed").exists():
            shutil.copytree(out, tmp_path / "crashed", ignore=shutil.ignore_patterns("lock"))

    monkeypatch.setattr(Path, "replace", replace_and_copy)
    ask(address, "/do/rename-topic", {"topic": "login", "name": "access"})
    start.stop()
    shutil.rmtree(out)
    (tmp_path / "crashed").rename(out)
    assert (b"access" in (out / "seeds.json").read_bytes()) != (
        b"access" in (out / "labels.csv").read_bytes()
    )

    address = start()
    assert list(json.loads((out / "seeds.json").read_text())) == ["billing", "delivery", "access"]
    assert [row["topic"] for row in read_csv(out / "labels.csv")] == ["access", "access; billing"]
    ask(address, "/do/remove-topic", {"topic": "access", "revision": 0})
    assert [(row["id"], row["topic"]) for row in read_csv(out / "labels.csv")] == [("d1", "billing")]


def test_a_name_that_would_stop_the_work_from_resuming_is_refused(start):
    address = start()
    assert label(address, 3, "garden")[0] == 200
    assert "too like" in ask(address, "/do/add-topic", {"name": "gardens", "seeds": "tulip"})[1]
    assert ask(address, "/do/add-seeds", {"topic": "garden", "seeds": "tulip"})[0] == 200


def test_an_audit_resumes(start, tmp_path):
    address, file = start(), tmp_path / "out/audit.csv"
    ask(address, "/do/draw-sample", {"count": 10, "revision": 0})
    rows = [row["id"][1:] for row in read_csv(file)]
    ask(address, "/do/answer", {"row": rows[0], "label": "other", "seen": ""})
    start.stop()
    address = start(None)
    ask(address, "/do/answer", {"row": rows[1], "label": "login", "seen": ""})
    assert [row["topic"] for row in read_csv(file)] == ["other", "login", *[""] * 8]
    assert "From 2 answers" in ask(address, "/panel/accuracy")[1]


def test_a_file_that_another_program_changed_is_not_saved_over(start, tmp_path):
    address, file = start(), tmp_path / "out/seeds.json"
    file.write_text(mine := json.dumps({"plants": ["tulip"]}))
    assert "changed by another program" in ask(address, "/do/add-seeds", TAX)[1]
    assert file.read_text() == mine
    start.stop()
    assert "plants" in ask(start(), "/download/topics.csv")[1]


def test_a_download_is_never_of_an_older_fit(start):
    address = start()
    ask(address, "/do/rename-topic", {"topic": "login", "name": "access"})
    assert "p_access" in ask(address, "/download/documents.csv")[1]
    assert ",topics,text,team,date\n" in ask(address, "/download/with-your-columns.csv")[1]
    assert ask(address, "/download/with-your-columns.xlsx")[1].startswith("PK")
    ask(address, "/do/add-topic", {"name": "absent", "seeds": "zebra"})
    assert "no result for your latest edit" in ask(address, "/download/documents.csv")[1]


@pytest.mark.filterwarnings("ignore:.*repeat an earlier id")
def test_a_label_that_could_not_be_read_back_is_refused(start, documents):
    write_rows(
        documents, [{"id": "same", "text": text} for text in ("invoice", "invoice", "parcel", "reset")]
    )
    address = start()
    assert "several documents have" in label(address, 0, "login")[1]
    assert label(address, 2, "login")[0] == 200


def test_it_does_not_start_where_it_could_do_harm(start, documents, run, tmp_path):
    def refusal(*options, source=documents):
        before = snapshot(tmp_path)
        said = run("serve", source, *options, status=1).err
        assert snapshot(tmp_path) == before
        return said

    out = tmp_path / "out"
    port = urlsplit(start()).port
    assert "Another workbench" in refusal("--out", out)
    assert "is in use" in refusal("--out", tmp_path / "second", "--port", port)
    start.stop()
    with pytest.raises(SeedTopicError, match="started from other seeds"):
        start(SEEDS | {"plants": ["tulip"]})
    assert "would change your input" in refusal("--out", out, "--seeds", out / "seeds.json")
    assert "would replace the input" in refusal("--out", out, source=out / "labels.csv")
    assert "among the documents" in refusal("--out", tmp_path / "inside", source=tmp_path)
    assert "defualt" in refusal("--out", tmp_path / "second", "--config", "defualt")
    (tmp_path / "labels.csv").write_text("id,topic\nd1,login\n")
    assert "not its own" in refusal("--out", tmp_path)


def test_other_commands_do_not_import_it():
    code = "import sys, seedtopic.cli.commands; print({'flask', 'seedtopic.workbench'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_seeds_contexts_are_not_all_the_same(tmp_path):
    texts = [*["the fee was too high"] * 9, "no fee at all", "late parcel"]
    with serving(texts, {"delivery": ["parcel"]}, out=tmp_path) as address:
        status, panel = ask(address, "/panel/matches?seeds=fee")
    assert (status, panel.count("too high"), panel.count("at all")) == (200, 1, 1)
