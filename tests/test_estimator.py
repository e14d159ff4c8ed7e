import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from seedtopic import SeededTopicModel, SeedTopicError
from seedtopic.experiments.recipes import shipped_configs
from seedtopic.registry import entries
from support import QUICK, SEEDS, THEMES, planted

TEXTS, LABELS = planted()
NEW_TEXTS, NEW_LABELS = planted(45, seed=1)


@pytest.fixture(scope="module", params=shipped_configs())
def shipped(request):
    return SeededTopicModel(
        SEEDS, config=request.param, bindings=QUICK.get(request.param, ()), device="cpu"
    ).fit(TEXTS)


def test_every_config_finds_the_planted_topics(shipped):
    topics = shipped.predict(NEW_TEXTS)
    assert all(topic in (label, "") for topic, label in zip(topics, NEW_LABELS, strict=True))
    assert (topics == "").any() == (shipped.config == "seed-match")
    assert list(shipped.top_words()) == shipped.topic_names_ == list(SEEDS)
    assert all(set(words) <= set(THEMES[name].split()) for name, words in shipped.top_words(5).items())


def test_a_document_scores_the_same_alone_in_a_batch_and_after_loading(shipped, tmp_path):
    together = shipped.transform(NEW_TEXTS)
    assert_array_equal(np.vstack([shipped.transform([text]) for text in NEW_TEXTS]), together)
    assert_array_equal(shipped.transform(NEW_TEXTS * 100)[-45:], together)
    shipped.save(tmp_path)
    assert_array_equal(SeededTopicModel.load(tmp_path, device="cpu").transform(NEW_TEXTS), together)
    assert_array_equal(pickle.loads(pickle.dumps(shipped)).transform(NEW_TEXTS), together)


def test_a_fit_repeats_exactly_and_ignores_labels(shipped):
    assert_array_equal(clone(shipped).fit_transform(TEXTS, LABELS[::-1]), shipped.transform(TEXTS))


def test_the_random_state_matters_and_the_callers_is_untouched(model):
    before, threads = torch.get_rng_state(), torch.get_num_threads()
    other = clone(model).set_params(random_state=1, threads=1).fit_transform(TEXTS)
    assert not np.array_equal(other, model.transform(TEXTS))
    assert torch.equal(torch.get_rng_state(), before)
    assert torch.get_num_threads() == threads


def test_fits_in_threads_repeat(model):
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: clone(model).fit_transform(TEXTS), range(3)):
            assert_array_equal(result, model.transform(TEXTS))


def test_the_callers_torch_settings_do_not_matter(model, request):
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    torch.set_default_dtype(torch.float64)
    with torch.no_grad():
        assert_array_equal(clone(model).fit_transform(TEXTS), model.transform(TEXTS))


def test_every_form_of_input_gives_the_same_fit(model):
    expected, vectorizer = model.transform(TEXTS), CountVectorizer()
    counts = vectorizer.fit_transform(TEXTS)
    for documents in (
        [text.upper().split() for text in TEXTS],
        iter(TEXTS),
        pd.Series(TEXTS),
        np.array(TEXTS),
    ):
        assert_array_equal(clone(model).fit_transform(documents), expected)
    for vocabulary in (vectorizer.get_feature_names_out(), vectorizer.vocabulary_):
        from_counts = clone(model).fit(counts, vocabulary=vocabulary)
        assert_array_equal(from_counts.transform(counts), expected)
        assert_array_equal(from_counts.transform(TEXTS), expected)


def test_documents_without_a_topic_keep_their_row(model):
    texts = ["", "invoice", None, float("nan"), " ... ", "the zebra"]
    assert model.predict(texts).tolist() == ["", "billing", "", "", "", ""]
    np.testing.assert_allclose(model.transform(texts)[[0, 5]], 1 / 3)
    statuses = model.assign(texts).table(list("abcdef"))["status"].to_pylist()
    assert statuses == ["empty", "ok", "empty", "empty", "empty", "no-known-words"]
    assert model.predict(pd.Series(["invoice", None], dtype="string")).tolist() == ["billing", ""]
    assert model.transform([]).shape == (0, 3)
    assert_array_equal(clone(model).fit_transform(["", *TEXTS, None])[1:-1], model.transform(TEXTS))


def test_phrases_and_stop_words_work_as_seeds():
    texts = ["credit card declined", "card credit for a birthday", "before the party", "declined again"]
    model = SeededTopicModel({"pay": ["Credit Card"], "time": ["before"]}, config="seed-match")
    assert model.fit_predict(texts).tolist() == ["pay", "", "time", ""]
    assert "Credit Card" in model.top_words()["pay"]


def test_the_smallest_corpus():
    model = SeededTopicModel({"a": ["ant"], "b": ["bee"]})
    assert model.fit_predict(["ant", "bee"]).tolist() == ["a", "b"]


def test_scikit_learn_pipelines_and_pandas_output():
    pipeline = make_pipeline(SeededTopicModel(SEEDS, unseeded=1), LogisticRegression()).set_output(
        transform="pandas"
    )
    assert pipeline.fit(TEXTS, LABELS).score(NEW_TEXTS, NEW_LABELS) == 1
    assert list(pipeline[0].transform(NEW_TEXTS).columns) == [*SEEDS, "unseeded-1"]
    with pytest.raises(NotFittedError):
        clone(pipeline[0]).predict(NEW_TEXTS)


@pytest.mark.parametrize(
    ("encoder", "decoder", "posterior"),
    list(product(*([entry.name for entry in entries(kind)] for kind in ("encoder", "decoder", "posterior")))),
)
def test_any_mix_of_parts_trains(encoder, decoder, posterior):
    bindings = [
        f"NeuralModel.encoder = @{encoder}()",
        f"NeuralModel.decoder = @{decoder}()",
        f"NeuralModel.posterior = @{posterior}()",
        "NeuralModel.supervision = [@SeedDocumentTargets(), @RefinedTargets(), @SeedWordTargets()]",
        *QUICK["paper"],
    ]
    model = SeededTopicModel(SEEDS, config="paper", bindings=bindings).fit(TEXTS)
    assert model.predict(NEW_TEXTS).tolist() == NEW_LABELS
    assert {"document_target", "document_target_2", "word_target_3"} <= set(model.history_)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"unseeded": -1}, "unseeded.*whole number"),
        ({"unseeded": "some"}, "unseeded.*whole number"),
        ({"unseeded": 500}, "cannot fill 500 free topics"),
        ({"unseeded": 5000}, "at most 1,000"),
        ({"unseeded": 2, "config": "seed-match"}, "cannot learn free topics"),
        ({"unseeded": 0, "seeds": {"only": ["invoice"]}}, "single topic"),
        ({"random_state": 1.5}, "random_state"),
        ({"threads": 0}, "threads"),
        ({"device": "cuda:99"}, "not available"),
        ({"language": "xx"}, "no stop words"),
        ({"bindings": ["NeuralModel.supervision = [@SeedWordTargets()]"]}, "warm_start needs"),
        ({"bindings": ["Trainer.learning_rate = 1e30"]}, "loss term .* is not finite"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(SeedTopicError, match=message):
        SeededTopicModel(**{"seeds": SEEDS} | parameters).fit(TEXTS)


@pytest.mark.parametrize("texts", [[], ["", None]])
def test_a_corpus_without_words(texts):
    with pytest.raises(SeedTopicError, match="hold no words"):
        SeededTopicModel(SEEDS).fit(texts)
