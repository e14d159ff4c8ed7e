import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import f1_score

from seedtopic import SeededTopicModel, SeedTopicError, seeds_from_labels
from seedtopic.core.labels import as_labels, read_label
from seedtopic.evaluation.metrics.classification import f1_scores
from seedtopic.evaluation.report.confusion import confusion
from support import write_rows

TEXTS = ["ant bee", "ant", "bee", "unheard", "bee"]
LISTS = [["a", "b"], ["a", "b"], [], ["a"], None]
# a has 2 hits, of 3 true and 2 given. b has 1, of 2 and 2.
SCORES = {"f1_macro": pytest.approx((4 / 5 + 2 / 4) / 2), "f1_micro": pytest.approx(6 / 9)}
SHARES = [{"a": 0.7, "b": 0.3}, {"a": 0.5, "else": 0.5}, {"B": 0.9}, {"a": 1}, None]


@pytest.fixture(scope="module")
def counter():
    return SeededTopicModel({"a": ["ant"], "b": ["bee"]}, config="seed-match").fit(["ant", "bee"])


@pytest.mark.parametrize(
    "labels",
    [
        LISTS,
        pa.array(LISTS),
        [{"a", "b"}, np.array(["b", "a"]), (), "a", float("nan")],
        ["A; b", "b;a;else", "other", "a", ""],
        ["['a', 'b']", "a, b", "[]", "a", " "],
    ],
)
def test_lists_are_compared_with_all_topics(counter, labels):
    assert counter.evaluate(TEXTS, labels, metrics=["F1", "ShareDistance"]) == SCORES | {
        "share_distance": None
    }


@pytest.mark.parametrize("labels", [SHARES, pd.DataFrame([label or {} for label in SHARES])])
def test_the_distance_from_true_shares(counter, labels):
    distance = counter.evaluate(TEXTS, labels, metrics=["ShareDistance"])["share_distance"]
    assert distance == pytest.approx((0.2 + 0.5 + 0.1 + 1) / 4)


def test_files_hold_lists_and_shares(run, counter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counter.save("model")
    table = pa.table({"text": TEXTS, "lists": LISTS, "shares": SHARES})
    write_rows(tmp_path / "docs.jsonl", table.to_pylist())
    pyarrow.parquet.write_table(table, "docs.parquet")
    for file in ("docs.jsonl", "docs.parquet"):
        command = "evaluate", "model", file, "--json", "--metric", "F1", "--label-column"
        assert json.loads(run(*command, "lists").out) == SCORES
        scores = json.loads(run(*command, "shares", "--metric", "ShareDistance").out)
        assert scores["share_distance"] == pytest.approx(0.45)


def test_each_label_of_a_list_has_its_row_in_the_confusion_matrix(counter):
    assert confusion(counter.evidence(["ant", "bee"], [["a", "b"], ["b"]])) == {
        "a": {"a": 1, "b": 0},
        "b": {"a": 1, "b": 1},
    }


@given(arrays(bool, (2, 6, 3)))
def test_f1_agrees_with_scikit_learn(flags):
    if len(present := np.flatnonzero(flags.any(axis=(0, 1)))):
        expected = {
            f"f1_{mean}": f1_score(*flags, labels=present, average=mean) for mean in ("macro", "micro")
        }
        assert f1_scores(*flags) == pytest.approx(expected)


@given(st.sets(st.text("ab;,[]'\"{é", min_size=1)))
def test_any_list_of_names_survives_as_text(names):
    assert set(read_label(as_labels([names], 1)[0]).names) == names


@pytest.mark.parametrize("name", ["a; b", "[misc]", "x; y", "a, but late", "{"])
def test_a_name_with_marks_is_one_label(name):
    assert read_label(name, {"a", "b", "a; b"}) == ("one", {name: 1})


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([{"a": 70, "b": 30}, "a"], "holds no shares"),
        ([{"a": -0.1}, "a"], "holds no shares"),
        ([{"a": "most"}, "a"], "holds no shares"),
        ([{"a": 1}, ["a"]], "mix lists"),
        ([["x"], ["y"]], "No label names a topic"),
        (np.eye(2), "need the topics' names"),
    ],
)
def test_wrong_labels_are_refused(counter, labels, message):
    with pytest.raises(SeedTopicError, match=message):
        counter.evaluate(["ant", "bee"], labels, metrics=["F1"])


def test_seeds_come_only_from_single_labels():
    with pytest.raises(SeedTopicError, match="one label for each"):
        seeds_from_labels(["ant", "bee"], [["a", "b"], ["b"]])
