import doctest
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from seedtopic import Dataset, SeededTopicModel, SeedTopicError, SeedTopicWarning
from seedtopic.evaluation.shares.intervals import mean_shares
from support import SEEDS, planted, read_csv, write_rows

TEXTS = ["ant", "ant bee", "bee", "", "unheard ant"]


@pytest.fixture(scope="module")
def counter():
    """Its shares are known: those of the seeds."""
    return SeededTopicModel({"a": ["ant"], "b-c": ["bee"]}, config="seed-match").fit(["ant", "bee"])


def interval(values):
    """Of one group, beside another with a document that is all on the topic."""
    ends = mean_shares(np.array([*values, 1.0])[:, None], np.array([0] * len(values) + [1]), 2)
    return [end[0, 0] for end in ends]


@pytest.mark.parametrize(("hits", "size"), [(0, 10), (3, 10), (10, 10), (1, 1), (40, 500)])
def test_for_whole_documents_the_interval_is_the_exact_binomial_one(hits, size):
    expected = [hits / size, *binomtest(hits, size).proportion_ci()]
    assert interval([1.0] * hits + [0.0] * (size - hits)) == pytest.approx(expected, abs=1e-6)


def test_the_interval_is_that_of_a_bootstrap_which_is_drawn():
    random = np.random.default_rng(0)
    values, weights = random.beta(0.5, 2, 40), random.dirichlet(np.ones(41), 20_000)
    expected = np.quantile(weights @ [*values, 0], 0.025), np.quantile(weights @ [*values, 1], 0.975)
    assert interval(values)[1:] == pytest.approx(expected, abs=0.004)


def test_documents_that_are_all_mixed_narrow_the_interval():
    high = mean_shares(np.array([[0.0, 0.3]] * 40), np.zeros(40, int), 1).high
    assert high[0] == pytest.approx([0.3 * binomtest(0, 40).proportion_ci().high, 0.3], abs=0.001)


@given(st.lists(st.floats(0, 1, width=32), min_size=1, max_size=30))
def test_an_interval_lies_around_its_share(values):
    share, low, high = interval(values)
    assert 0 <= low <= share <= high <= 1


@pytest.mark.parametrize("size", [3, 20, 200])
@pytest.mark.parametrize("truth", [0.02, 0.3])
def test_intervals_hold_the_truth(size, truth):
    shares = np.random.default_rng(0).beta(truth, 1 - truth, (1000 * size, 1))
    _, low, high = mean_shares(shares, np.arange(1000).repeat(size), 1000)
    assert ((low <= truth) & (truth <= high)).mean() > 0.94


def test_shares_by_group(counter):
    rows = counter.shares(TEXTS, [10, 9.0, "9 ", 10, None]).table().to_pylist()
    assert [tuple(row.values())[:4] for row in rows] == [
        *(("9", "a", 2, 0.25), ("9", "b-c", 2, 0.75), ("9", "other", 2, 0)),
        *(("10", "a", 2, 0.5), ("10", "b-c", 2, 0), ("10", "other", 2, 0.5)),
        *(("(blank)", "a", 1, 1), ("(blank)", "b-c", 1, 0), ("(blank)", "other", 1, 0)),
    ]
    assert counter.shares(TEXTS).table()["share"].to_pylist() == [0.5, 0.3, 0.2]


@pytest.mark.parametrize(
    ("every", "groups"),
    [
        ("day", ["2024-02-29", "2024-12-30", "2025-01-05"]),
        ("week", ["2024-W09", "2025-W01"]),
        ("month", ["2024-02", "2024-12", "2025-01"]),
        ("year", ["2024", "2025"]),
    ],
)
def test_shares_by_period(counter, every, groups):
    dates = pd.to_datetime(pd.Series(["2025-01-05", "2024-12-30", "2024-02-29", None, "2025-01-05"]))
    table = counter.shares(Dataset(TEXTS, columns={"Date": dates}), every=every).table()
    assert table["group"].unique().to_pylist() == [*groups, "(blank)"]


def test_a_long_document_counts_once(model):
    table = model.shares(["late parcel. " * 2000, "invoice refund"]).table().to_pylist()
    assert (table[0]["documents"], table[0]["share"]) == (2, pytest.approx(0.5, abs=0.03))
    assert table[0]["high"] - table[0]["low"] > 0.85


def test_free_topics_are_other_unless_a_topic_has_that_name():
    texts = planted(themes=(*SEEDS, "garden"))[0]
    seeds = {"Other": SEEDS["billing"], "delivery": SEEDS["delivery"], "login": SEEDS["login"]}
    table = SeededTopicModel(seeds, config="seed-em", unseeded=1).fit(texts).shares(texts).table()
    assert table["topic"].to_pylist() == [*seeds, "(other)"]
    assert table["share"].to_pylist() == pytest.approx([0.25] * 4, abs=0.03)


def test_a_table_for_a_regression(counter):
    columns = {"text": TEXTS, "year": ["1990", "1991", "", "NA", "1994"], "zip": ["01", "2", "3", "4", "5"]}
    frame = counter.regression_table(Dataset(TEXTS, columns=columns))
    assert list(frame) == ["id", "status", "words", "p_a", "p_b_c", "p_other", "year", "zip"]
    assert (frame.p_a.tolist(), frame.words.tolist()) == ([1, 0.5, 0, 0, 1], [1, 2, 1, 0, 2])
    assert (frame.year.sum(), frame.zip[0]) == (5975, "01")


def test_names_stay_text_in_the_picture(counter, tmp_path):
    names = ["$x^$", "<b>&\x1b", "日本", "=1+1", "x" * 500]
    with pytest.warns(SeedTopicWarning, match="font lacks"):
        counter.shares(TEXTS, names).save(tmp_path / "s.csv")
    shown = set(ElementTree.parse(tmp_path / "s.svg").getroot().itertext())
    assert {"$x^$ (1)", "<b>&  (1)", "日本 (1)", "b-c"} <= shown
    assert "'=1+1" in {row["group"] for row in read_csv(tmp_path / "s.csv")}


def test_a_placeholder_date_can_be_drawn(counter):
    shares = counter.shares(TEXTS, ["2021", "2022", "2023", "2024", "9999-12-31"], every="year")
    assert "9999 (1)" in shares._repr_svg_()


def test_wrong_arguments_are_named(counter):
    for options, message in [
        ({"by": "party"}, "the column 'party'"),
        ({"by": [1, 2]}, "2 groups for 5 documents"),
        ({"every": "decade"}, "every must be one of"),
        ({"date_format": "%Y"}, "needs a period"),
    ]:
        with pytest.raises(SeedTopicError, match=message):
            counter.shares(TEXTS, **options)


def test_the_manuals_examples(tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    shutil.copytree(root / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(root / "docs/shares.md"), module_relative=False, encoding="utf-8")
    assert (result.failed, result.attempted) == (0, 9)


def test_the_command(run, counter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counter.save("model")
    (tmp_path / "docs").mkdir()
    write_rows(
        tmp_path / "docs/a.jsonl", [{"text": t, "sent": f"01/0{n}/2024"} for n, t in enumerate(TEXTS, 1)]
    )
    command = "shares", "model", "docs", "--out", "docs/s.csv", "--by", "sent", "--every", "month"
    assert "In the column 'sent', the date '01/02/2024' is ambiguous" in run(*command, status=1).err
    for again in ([], ["--overwrite"]):
        printed = run(*command, "--date-format", "%d/%m/%Y", *again)
        assert "model's own error" in printed.err
        assert "warning" not in printed.err
    rows = read_csv(tmp_path / "docs/s.csv")
    assert list(rows[3].items())[:4] == [
        ("group", "2024-02"),
        ("topic", "a"),
        ("documents", "1"),
        ("share", "0.5"),
    ]
    assert list(rows[3])[4:] == ["low", "high"]
    assert (tmp_path / "docs/s.png").read_bytes().startswith(b"\x89PNG")


def test_groups_that_differ_only_in_case_or_spacing_are_one(counter):
    by = ["north  east", " North East", "North East ", "south", "South"]
    table = counter.shares(["ant", "bee", "bee", "ant", "ant"], by).table().to_pylist()
    found = [(row["group"], row["documents"], row["share"]) for row in table if row["topic"] == "a"]
    assert found == [("North East", 3, pytest.approx(1 / 3, abs=1e-4)), ("South", 2, 1)]
