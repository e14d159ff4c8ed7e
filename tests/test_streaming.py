"""A corpus that is larger than a fit's sample: from files to files, beside the same in memory."""

import gc
import json
import math
import weakref
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from seedtopic import Dataset, SeededTopicModel, SeedTopicError, read_documents, write_table
from seedtopic.core.files import documents as document_files
from seedtopic.core.sampling import Limits, Lots
from seedtopic.core.text import inputs
from seedtopic.evaluation.report.stored import _content_of
from seedtopic.streaming import sorting
from support import SEEDS, planted, read_csv, snapshot, write_rows

SMALL = ["Recipe.most_documents = 150"]
TEXTS, TRUTH = planted(600)
ROWS = [
    {"id": f"{row:04}", "text": text, "split": ("train", "train", "train", "dev", "test")[row % 5]}
    for row, text in enumerate([*TEXTS, "tulip compost mulch", "", "the"])
]
GARDEN = SEEDS | {"garden": ["tulip"]}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(document_files, "_BATCH_ROWS", 70)
    write_rows(tmp_path / "docs.jsonl", ROWS)
    (tmp_path / "seeds.json").write_text(json.dumps(GARDEN))


def estimator(seeds=GARDEN, bindings=SMALL, **options):
    return SeededTopicModel(seeds, bindings=bindings, **{"unseeded": 0} | options)


def results(folder):
    """All files, and of the report its figures. Its quotes come from the sample."""
    files = {name.as_posix(): content for name, content in snapshot(folder).items()}
    return files | {"report.html": _content_of(files["report.html"].decode())["overview"]}


@given(
    st.lists(st.integers(0, 60), max_size=60),
    st.integers(1, 12),
    st.sampled_from([1, 9, math.inf]),
    st.integers(1, 9),
)
def test_the_lowest_lots_win_however_the_documents_come_in_batches(documents, most, characters, size):
    numbers = np.array(documents, np.uint64)
    holds = numbers % 3 > 0
    lots = Lots(numbers, (numbers % 4).astype(np.int64), sparse.csr_array(holds[:, None].astype(np.float32)))
    expected, distinct = [], sorted(set(numbers.tolist()))
    for number in distinct[:most]:
        if sum(earlier % 4 for earlier in expected) < characters:
            expected.append(number)
    expected = {*expected, *[number for number in distinct if number % 3][:20]}
    first_rows = sorted(numbers.tolist().index(number) for number in expected)
    limits = Limits(most, characters)
    assert lots.winners(limits)[0].tolist() == first_rows

    kept, highest = np.arange(0), 2**64 - 1
    for start in range(0, len(numbers), size):
        batch = np.arange(len(numbers))[start : start + size]
        kept = np.append(kept, batch[lots.take(batch).winners(limits, highest)[0]])
        rows, highest = lots.take(kept).winners(limits, highest)
        kept = kept[rows]
    assert kept.tolist() == first_rows


@pytest.mark.parametrize(
    ("options", "reading"),
    [
        ({}, {}),
        ({"threads": 1, "stem": True}, {"split_column": "split"}),
        ({"passages": 4}, {}),
        ({"seeds": None, "config": "clusters", "unseeded": 3}, {}),
        ({"bindings": ["Recipe.most_characters = 9000"]}, {}),
    ],
)
def test_a_streamed_fit_equals_the_one_in_memory(tmp_path, options, reading):
    sizes = estimator(**options).fit_files("docs.jsonl", "streamed", keep="all", **reading)
    documents, model = read_documents("docs.jsonl", keep="all", **reading), estimator(**options)
    answers = model.fit_assign(documents, rows=documents.training_rows())
    model.save_results("held", answers, keep="all")
    assert results(tmp_path / "streamed") == results(tmp_path / "held")
    assert sizes == answers.sizes()
    assert "passages" in options or len(answers.fit.training_rows) < 220


def test_the_command_finds_a_seed_that_one_document_has_and_counts_all_documents(run, tmp_path):
    printed = run(
        "fit", "docs.jsonl", "--seeds", "seeds.json", "--out", "out", "--unseeded", 0, "--set", *SMALL
    )
    assert printed.err.count("Language:") == printed.err.count("from a sample") == 1
    assert [row["topic"] for row in read_csv(tmp_path / "out/documents.csv")] == [*TRUTH, "garden", "", ""]
    overview = results(tmp_path / "out")["report.html"]
    assert (overview["documents"], overview["unsorted"]) == (603, {"(empty)": 1, "(no-known-words)": 1})
    assert [topic["size"] for topic in overview["topics"]] == [200, 200, 200, 1]
    holders = sum("invoice" in text or "refund" in text for text in TEXTS)
    assert overview["topics"][0]["health"]["holders"] == holders
    assert {file.name for file in tmp_path.iterdir()} == {"docs.jsonl", "seeds.json", "out"}


def test_the_sample_follows_from_the_texts_and_not_from_their_order_or_copies():
    def sample(texts, **options):
        rows = estimator(SEEDS, **options).fit(texts)._fitted.training_rows
        return Counter(texts[row] for row in rows)

    assert sample(TEXTS) == sample([*TEXTS[::-1], *TEXTS[:50] * 40])
    assert sample(TEXTS) != sample(TEXTS, random_state=1)
    assert 150 <= len(sample(TEXTS)) < 200


def test_the_language_is_that_of_the_sample_and_not_of_the_first_rows(tmp_path):
    german = "Die Rechnung ist leider nicht gekommen und wir haben das Paket auch nicht bekommen, Nummer"
    english = [f"we have been told that the {text} is not what they had asked for" for text in TEXTS]
    write_rows(tmp_path / "docs.jsonl", [{"text": t} for t in [f"{german} {n}" for n in range(70)] + english])
    model = estimator(SEEDS)
    assert model.fit_files("docs.jsonl", "out")["billing"] >= 200
    assert model.language_ == "en"


def test_labels_hold_outside_the_sample_even_where_a_spreadsheet_changed_their_ids(tmp_path):
    in_sample = estimator().fit(read_documents("docs.jsonl"))._fitted.training_rows
    by_id, by_number, by_text = [row for row in range(300, 600, 3) if row not in in_sample][:3]
    ids = [f"{by_id:04}", str(by_number), "3-Jan"]
    table = {"id": ids, "topic": ["login"] * 3, "text": ["", "", TEXTS[by_text]]}
    write_table(pa.table(table), "labels.csv")
    estimator().fit_files("docs.jsonl", "streamed", labels=["labels.csv"])
    topics = [row["topic"] for row in read_csv(tmp_path / "streamed/documents.csv")]
    assert [topics[row] for row in (by_id, by_number, by_text)] == ["login"] * 3
    model = estimator()
    model.save_results("held", model.fit_assign(read_documents("docs.jsonl"), labels="labels.csv"))
    assert results(tmp_path / "streamed") == results(tmp_path / "held")
    with pytest.raises(SeedTopicError, match="ids that no document has: 'absent'"):
        estimator().fit_files("docs.jsonl", "other", labels={"absent": "login"})


def test_the_dev_rows_of_all_batches_are_validated_on():
    bindings = [*SMALL, "Trainer.validate_on = 'perplexity'", "Trainer.validate_every = 15"]
    streamed, held = estimator(SEEDS, bindings), estimator(SEEDS, bindings)
    streamed.fit_files("docs.jsonl", "out", split_column="split")
    documents = read_documents("docs.jsonl", split_column="split")
    held.fit(documents, rows=documents.training_rows(), dev=documents.by_split()["dev"])
    assert streamed.validation_ == held.validation_ != {}
    with pytest.raises(SeedTopicError, match="No row is marked 'train'"):
        estimator().fit_files("docs.jsonl", "other", split_column="id")


def test_columns_that_turn_up_late_are_kept(tmp_path):
    late = [{"key": "last", "id": "x", "text": "parcel", "late": "yes"}]
    write_rows(tmp_path / "docs.jsonl", [{"key": row, "text": text} for row, text in enumerate(TEXTS)] + late)
    estimator(SEEDS).fit_files("docs.jsonl", "out", keep="all", id_column="key")
    first, *_, last = read_csv(tmp_path / "out/documents.csv")
    assert [(row["id"], row["input_id"], row["late"]) for row in (first, last)] == [
        ("0", "", ""),
        ("last", "x", "yes"),
    ]


def test_a_run_that_fails_far_down_leaves_the_earlier_results(tmp_path, monkeypatch):
    model = estimator(threads=2)
    model.fit_files("docs.jsonl", "out")
    model.predict_files("docs.jsonl", "out/new.csv")
    before, threads, assign = snapshot(tmp_path / "out"), pa.cpu_count(), sorting.assign

    def failing(fit, dataset):
        if "0500" in dataset.ids:
            raise MemoryError
        return assign(fit, dataset)

    monkeypatch.setattr(sorting, "assign", failing)
    with pytest.raises(MemoryError):
        model.fit_files("docs.jsonl", "out", overwrite=True)
    with pytest.raises(MemoryError):
        model.predict_files("docs.jsonl", "out/new.csv", overwrite=True)
    monkeypatch.setattr(inputs, "MOST_CHARACTERS", 500)
    write_rows(tmp_path / "docs.jsonl", [*ROWS, {"text": "a" * 501}])
    with pytest.raises(SeedTopicError, match="Document 604 has over"):
        model.fit_files("docs.jsonl", "out", overwrite=True)
    assert (snapshot(tmp_path / "out"), pa.cpu_count()) == (before, threads)


@pytest.mark.parametrize("options", [{}, {"passages": 4, "stem": True}])
def test_a_batch_is_freed_at_once_without_the_collector(monkeypatch, options):
    alive, most, assign = weakref.WeakSet(), [], sorting.assign

    def watched(fit, dataset):
        alive.update([dataset, dataset.source, fit.count(dataset)])
        most.append(len(alive))
        return assign(fit, dataset)

    monkeypatch.setattr(sorting, "assign", watched)
    model = estimator(GARDEN | {"late": ["late parcel", "track*"]}, threads=1, **options)
    gc.disable()
    try:
        model.fit_files("docs.jsonl", "out", labels={"0001": "login"})
        model.predict_files("docs.jsonl", "new.csv", per_passage=bool(options))
    finally:
        gc.enable()
    assert len(most) == 18
    assert max(most) <= 6


@pytest.mark.parametrize("threads", [1, 3])
def test_predictions_keep_their_order_on_any_number_of_threads(tmp_path, threads):
    model = estimator(SEEDS).fit(TEXTS, labels={0: "login", 1: "delivery"})
    model.save("model")
    SeededTopicModel.load("model", threads=threads).predict_files("docs.jsonl", "streamed.csv")
    write_table(model.assign(Dataset(read_documents("docs.jsonl"))).table(), "held.csv")
    assert (tmp_path / "streamed.csv").read_bytes() == (tmp_path / "held.csv").read_bytes()
