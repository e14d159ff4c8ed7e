"""One contract for every shipped config."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from seedtopic import Dataset, SeededTopicModel
from seedtopic.core.assignments import assign
from seedtopic.core.seeds import Seeds
from seedtopic.evaluation.metrics.classification import F1Intervals
from seedtopic.experiments.recipes import shipped_configs
from support import SEEDLESS, SEEDS, THEMES, estimator_for, planted, read_csv

TEXTS, LABELS = planted()
NEW_TEXTS, NEW_LABELS = planted(45, seed=1)


@pytest.fixture(scope="module", params=shipped_configs())
def shipped(request):
    model, inputs = estimator_for(request.param)
    return model.fit(TEXTS, **inputs)


def test_it_finds_the_planted_topics(shipped):
    topics = shipped.predict(NEW_TEXTS)
    assert list(shipped.top_words()) == shipped.topic_names_
    if shipped.config in SEEDLESS:
        assert shipped.topic_names_ == ["unseeded-1", "unseeded-2", "unseeded-3"]
        assert adjusted_rand_score(NEW_LABELS, topics) > 0.8
        return
    assert shipped.topic_names_ == list(SEEDS)
    assert np.mean([topic in (label, "") for topic, label in zip(topics, NEW_LABELS, strict=True)]) > 0.95
    assert (topics == "").any() == (shipped.config == "seed-match")
    assert all(set(words) <= set(THEMES[name].split()) for name, words in shipped.top_words(5).items())


def test_a_document_scores_the_same_alone_in_a_batch_and_after_loading(shipped, tmp_path):
    together = shipped.transform(NEW_TEXTS)
    assert_array_equal(np.vstack([shipped.transform([text]) for text in NEW_TEXTS]), together)
    assert_array_equal(shipped.transform(NEW_TEXTS * 200)[-45:], together)
    shipped.save(tmp_path)
    assert_array_equal(SeededTopicModel.load(tmp_path, device="cpu").transform(NEW_TEXTS), together)
    assert_array_equal(pickle.loads(pickle.dumps(shipped)).transform(NEW_TEXTS), together)


def test_a_fit_repeats_exactly_and_ignores_labels(shipped):
    again = clone(shipped).fit(TEXTS, LABELS[::-1], **estimator_for(shipped.config)[1])
    assert_array_equal(again.transform(TEXTS), shipped.transform(TEXTS))


def test_a_negative_seed_leaves_the_other_topics_to_a_long_document(shipped):
    if shipped.config not in SEEDLESS:
        seeds = SEEDS | {"billing": [*SEEDS["billing"], "-thanks"]}
        fit = replace(shipped._fitted, seeds=Seeds.parse(seeds))
        [topic] = assign(fit, Dataset([f"{THEMES['billing']} " * 200 + "thanks parcel courier"])).topics()
        assert topic in ("delivery", "login")


def test_results_metrics_and_explanations(shipped, tmp_path):
    texts = [*NEW_TEXTS, "", "zebra"]
    shipped.save_results(tmp_path, texts)
    assert [row["status"] for row in read_csv(tmp_path / "documents.csv")[-2:]] == ["empty", "no-known-words"]
    assert shipped.transform([]).shape == (0, 3)
    assert shipped.predict([""]).tolist() == [""]

    lacking = {
        name for name, score in shipped.evaluate(texts, [*NEW_LABELS, "", ""]).items() if score is None
    }
    expected = {"perplexity", "kl_u", "kl_v"} if shipped.config in ("corex", "cate") else set()
    assert lacking == (
        {"f1_macro", "f1_micro", "calibration_error", "share_distance", *F1Intervals.scores}
        if shipped.config in SEEDLESS
        else expected
    )
    has_posterior = shipped.config not in ("corex", "cate", "prodlda")
    assert bool(list(shipped.explain("invoice tax"))) == has_posterior
    assert set(shipped.explain("invoice tax team").deciding) & {"invoice", "tax"}
