import pickle

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from seedtopic import Dataset, SeededTopicModel, SeedTopicError, explore, read_documents
from seedtopic.core.fitting import fit
from seedtopic.core.guidance import Guidance
from seedtopic.core.seeds import Seeds
from seedtopic.core.text import counting
from seedtopic.core.text.patterns import find_patterns
from seedtopic.core.text.rules import TextRules
from seedtopic.experiments.recipes import load_config
from support import SEEDS, planted

TEXTS = planted()[0]


def test_it_is_tokenized_once_whatever_the_seeds(monkeypatch):
    calls, tokenize = [], TextRules.tokenize
    monkeypatch.setattr(TextRules, "tokenize", lambda *given: calls.append(1) or tokenize(*given))
    dataset = Dataset(TEXTS)
    for seeds in (SEEDS, {"billing": ["inv*"], "delivery": ["parcel late", "van"]}):
        model = SeededTopicModel(seeds, config="seed-em", unseeded=0).fit(dataset)
        model.check(dataset), model.suggest(dataset), model.evaluate(dataset)
    assert "parcel late" in model.vocabulary_
    explore(dataset, "invoice", rounds=2, config="seed-em")
    assert len(calls) == 1


def test_some_rows_keep_the_counts_of_the_seeds(monkeypatch):
    dataset, rules = Dataset(["late parcel", "parcel late", "late parcel van"]), TextRules()
    dataset.counts(rules, patterns := find_patterns(["late parcel"], rules))
    monkeypatch.delattr(counting.Counts, "with_patterns")
    counts = dataset.take([2, 1]).counts(rules, patterns)
    assert counts.matrix.toarray()[:, counts.words.index("late parcel")].tolist() == [1, 0]


def test_it_carries_ids_and_other_columns(tmp_path, model):
    (path := tmp_path / "docs.csv").write_text("id,Team,text,label\n07,red,invoice,a\n08,blue,parcel,b\n")
    dataset = Dataset(read_documents(path, keep=["team"], label_column="label")).take([1])
    assert (dataset.ids, dataset.columns) == (["08"], {"team": ["blue"]})
    assert model.assign(dataset).table().select(["id", "topic"]).to_pylist() == [
        {"id": "08", "topic": "delivery"}
    ]
    with pytest.raises(SeedTopicError, match="1 values of 'team' for 2 documents"):
        Dataset(["a", "b"], columns={"team": ["red"]})


@given(st.lists(st.lists(st.sampled_from(["ab", "cd", "ef"])), min_size=1), st.integers(1, 40), st.data())
def test_phrases_are_found_in_any_rows_and_chunks(documents, chunk_size, data):
    texts, rules = [" ".join(words) for words in documents], TextRules()
    rows = data.draw(st.lists(st.integers(0, len(texts) - 1)))
    dataset = Dataset(texts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_CHUNK_SIZE", chunk_size)
        dataset.counts(rules)
    counts = dataset.take(rows).counts(rules, find_patterns(["ab cd"], rules))
    found = counts.matrix @ np.array([word == "ab cd" for word in counts.words])
    assert found.tolist() == [texts[row].count("ab cd") for row in rows]


def test_a_fit_changes_none_of_its_arguments():
    config, dataset = load_config("linked", ["Trainer.steps = 2"], language="en"), Dataset(TEXTS)
    guidance = Guidance.gather(Seeds.parse(SEEDS), dataset, [(0, 3)], [("tax", "fee")])
    counts = dataset.counts(dataset.rules("en", whitespace=False, stem=False))

    def state():
        return pickle.dumps((config, guidance, dataset.source, counts.matrix.toarray(), counts.tokens))

    before = state()
    first, second = (fit(config, dataset, guidance, device=torch.device("cpu")) for _ in range(2))
    assert state() == before
    assert first.model is not second.model
    assert first.history == second.history
