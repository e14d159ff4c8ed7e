"""On a small generated copy, laid out as the real archive is."""

import gzip
import json
import tarfile

import pytest
from sklearn.datasets import _twenty_newsgroups

from seedtopic.experiments.newsgroups import Message, make_forms
from support import THEMES, planted, snapshot

HEADER = "From: someone@example.org\nSubject: café\n\n"


@pytest.fixture
def copy(tmp_path):
    for number, (text, label) in enumerate(zip(*planted(90), strict=True)):
        file = tmp_path / f"copy/20news-bydate-{'train' if number < 60 else 'test'}" / label / str(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(f"{HEADER}> quoted\n{text if number else ''}\n--\nsigned".encode("latin-1"))
    with tarfile.open(tmp_path / "copy.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "copy", ".")
    return tmp_path / "copy"


def test_a_folder_an_archive_and_scikit_learn_give_the_same_files(copy, run, tmp_path, monkeypatch):
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
    assert "89" in run("data", "20ng", "--source", copy, "--out", "first").out
    run("data", "20ng", "--source", "copy.tar.gz", "--out", "second")
    monkeypatch.setattr(_twenty_newsgroups, "_fetch_remote", lambda *_, **__: tmp_path / "copy.tar.gz")
    run("data", "20ng", "--out", "third")
    assert snapshot(tmp_path / "first") == snapshot(tmp_path / "second") == snapshot(tmp_path / "third")

    with gzip.open("first/20ng.raw.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    assert [row["split"] for row in rows] == ["train"] * 60 + ["test"] * 30
    assert all(row["text"].startswith(HEADER) for row in rows)
    for label, words in json.loads((tmp_path / "first/seeds/20ng.ig3.json").read_text()).items():
        assert len(set(words) & set(THEMES[label].split())) == 3
    assert "already exists" in run("data", "20ng", "--source", copy, "--out", "first", status=1).err


def test_the_forms_from_worked_values():
    bodies = ["The Zebra and the yak, 42 yak2 apple\n> quoted"] * 5 + ["apple apple mango", "kiwi mango"]
    raw = [Message(str(n), f"{HEADER}{body}\n--\nsigned", "a", "train") for n, body in enumerate(bodies)]
    forms = make_forms([*raw, *[Message("t", f"{HEADER}zebra zebra", "a", "test")] * 9], paper_words=2)
    assert [m.text for m in forms["body"][4:7]] == [
        "The Zebra and the yak, 42 yak2 apple",
        "apple apple mango",
        "zebra zebra",
    ]
    assert [m.text for m in forms["paper"]] == ["yak apple"] * 5 + ["apple apple"]


@pytest.mark.parametrize(
    ("source", "message"),
    [("absent", "No such file"), ("seeds.json", "no whole tar"), (".", "has no 20news-bydate-train")],
)
def test_a_wrong_source_is_explained(run, tmp_path, source, message):
    assert message in run("data", "20ng", "--source", source, "--out", "out", status=1).err
    assert not (tmp_path / "out").exists()
