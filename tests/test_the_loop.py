"""Review, fit and audit on the command line, and a review in a grid."""

import csv
import json

import pytest

from seedtopic import run_grid
from support import SEEDS, THEMES, planted, read_csv, write_rows

TEXTS, TRUTH = planted(themes=tuple(THEMES))
FIT = ["fit", "docs", "--seeds", "seeds.json", "--config", "seed-em", "--unseeded", "0"]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs").mkdir()
    rows = [{"id": f"{row:04}", "text": TEXTS[row], "label": TRUTH[row]} for row in range(240)]
    write_rows(tmp_path / "docs/part.jsonl", rows)
    (tmp_path / "seeds.json").write_text(json.dumps(SEEDS))


def fill_in(file):
    rows = [row | {"topic": TRUTH[int(row["id"])].replace("garden", "other")} for row in read_csv(file)]
    with file.open("w", newline="", encoding="utf-8-sig") as opened:
        writer = csv.DictWriter(opened, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    return [row["id"] for row in rows]


def test_the_whole_loop(run, tmp_path):
    run(*FIT, "--out", "first")
    assert (
        "billing, delivery, login, other"
        in run("review", "first", "docs", "--count", 20, "--out", "a.csv").out
    )
    first = fill_in(tmp_path / "a.csv")
    again = ["review", "first", "docs", "--count", 20, "--overwrite", "--out"]
    assert "never replaced" in run(*again, "a.csv", status=1).err
    run(*again, "b.csv", "--labels", "a.csv")
    assert set(first).isdisjoint(fill_in(tmp_path / "b.csv"))

    run(*FIT, "--out", "second", "--labels", "a.csv", "--labels", "b.csv")
    evaluated = run("evaluate", "second", "docs", "--label-column", "label", "--json")
    scores = json.loads(evaluated.out)
    assert "labels for 40 of these documents" in evaluated.err
    assert 0.9 < scores["f1_macro_low"] < scores["f1_macro"] <= scores["f1_macro_high"]

    run("audit", "first", "docs", "--count", 100, "--out", "audit.csv")
    fill_in(tmp_path / "audit.csv")
    before, after = (
        json.loads(run("audit", model, "docs", "--sample", "audit.csv", "--json").out)
        for model in ("first", "second")
    )
    assert before["accuracy"]["low"] < 0.75 < before["accuracy"]["high"] < after["accuracy"]["low"]
    assert list(before["topics"]) == [*SEEDS, "other"]
    run("shares", "first", "docs", "--sample", "audit.csv", "--out", "shares.csv")
    other = {name: float(read_csv(tmp_path / "shares.csv")[-1][name]) for name in ("share", "low", "high")}
    assert list(other.values()) == pytest.approx(list(before["topics"]["other"]["share"].values()), abs=1e-6)
    assert other["low"] < 0.25 < other["high"]


def test_what_is_to_be_filled_in_stays_out_of_the_documents(run):
    run(*FIT, "--out", "first")
    for command in ("review", "audit"):
        printed = run(command, "first", "docs", "--count", 20, "--out", "docs/new.csv", status=1)
        assert "among the documents" in printed.err
    assert "--out" in run("audit", "first", "docs", "--count", 20, status=1).err


def test_a_grid_varies_the_review(tmp_path):
    (tmp_path / "a.csv").write_text("id,topic\n0003,other\n")
    (tmp_path / "grid.toml").write_text(
        'documents = "docs"\nseeds = "seeds.json"\nlabel_column = "label"\nconfig = "seed-em"\nunseeded = 0\n'
        'metrics = ["F1", "ShareDistance"]\n[variants]\nnone = {}\nfile = { labels = "a.csv" }\n'
        "chosen = { reviewed = 30, review_round = 15 }\nwrong = { reviewed = 30, wrong_labels = 1.0 }\n"
        'random = { reviewed = 30, review_round = 15, Recipe.review = "@RandomReview()" }\n'
    )
    run_grid("grid.toml", "study", workers=1)
    rows = {row["variant"]: row for row in read_csv(tmp_path / "study/results.csv")}
    f1 = {name: float(row["f1_macro"]) for name, row in rows.items()}
    assert max(f1["none"], f1["wrong"]) < min(f1["chosen"], f1["random"])
    assert (rows["none"]["topics"], rows["file"]["topics"]) == ("3", "4")
    assert rows["chosen"]["share_distance"] != rows["random"]["share_distance"]
