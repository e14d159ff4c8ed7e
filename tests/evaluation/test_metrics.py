import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from seedtopic import SeededTopicModel, SeedTopicError
from seedtopic.core.text.vocabulary import Sequences
from seedtopic.evaluation.metrics.clarity import distinctness, stability
from seedtopic.evaluation.metrics.classification import calibration_error
from seedtopic.evaluation.metrics.coherence import c_v, diversity, npmi, window_shares
from seedtopic.evaluation.metrics.link_prediction import link_ranks
from seedtopic.evaluation.metrics.perplexity import split_tokens
from seedtopic.evaluation.metrics.significance import significance
from seedtopic.evaluation.report.confusion import confusion
from support import planted

MATCH = {"a": ["ant"], "b": ["bee"], "c": ["cat"]}


def as_sequences(documents):
    return Sequences(
        np.array([w for d in documents for w in d], np.int32), np.cumsum([0, *map(len, documents)])
    )


def gensims(measure, documents, topics, window):
    gensim = pytest.importorskip("gensim")  # it has no build for Python 3.14
    texts, named = ([list(map(str, words)) for words in lists] for lists in (documents, topics))
    options = {"coherence": measure, "window_size": window, "processes": 1}
    dictionary = gensim.corpora.Dictionary(texts)
    return gensim.models.CoherenceModel(
        topics=named, texts=texts, dictionary=dictionary, **options
    ).get_coherence()


def test_npmi_by_hand():
    counts = sparse.csr_array([[2, 1, 0, 1, 1], [1, 1, 0, 1, 1], [1, 0, 0, 1, 1], [0, 0, 5, 1, 1]])
    pair = math.log(0.5 / (0.75 * 0.5)) / math.log(2)
    assert npmi(counts, [[0, 1]]) == pytest.approx(pair)
    assert npmi(counts, [[0, 1, 2], [3, 4]]) == pytest.approx(((pair - 2) / 3 + 1) / 2)


def test_diversity_by_hand():
    assert diversity([[1, 2, 3], [3, 4, 1]]) == 4 / 6


@given(arrays(np.float32, (4, 5), elements=st.integers(0, 4)))
def test_halves_add_up_and_differ_by_at_most_one_token(counts):
    first, second = (half.toarray() for half in split_tokens(sparse.csr_array(counts)))
    np.testing.assert_array_equal(first + second, counts)
    np.testing.assert_array_equal(first.sum(axis=1) - second.sum(axis=1), counts.sum(axis=1) % 2)


def test_perplexity_by_hand():
    model = SeededTopicModel({"a": ["ant"], "b": ["bee"]}, config="seed-match").fit(["ant " * 3, "bee"])
    # Half a token of smoothing is shared 3 to 1, so p(ant | a) = 3.375 / 3.5 and p(bee | b) = 1.125 / 1.5.
    expected = ((3.375 / 3.5) ** 2 * (1.125 / 1.5)) ** (-1 / 3)
    assert model.evaluate(["ant " * 4, "bee bee", "bee", ""])["perplexity"] == pytest.approx(expected)
    assert model.evaluate(["bee"])["perplexity"] is None


def test_f1_counts_other_labels_and_no_topic_as_misses():
    model = SeededTopicModel(MATCH, config="seed-match").fit(["ant", "bee", "cat"])
    texts, labels = (
        ["ant", "fly", "", "bee", "bee", "fly", "ant"],
        ["a", " A", "a", "b", "other", "other", None],
    )
    # a: 1 hit and 2 misses. b: 1 hit and 1 false alarm. c: never there and never given.
    expected = {"f1_macro": (2 / 4 + 2 / 3) / 2, "f1_micro": 4 / 7}
    assert model.evaluate(texts, labels, metrics=["F1"]) == pytest.approx(expected)
    rows = {label: list(row.values()) for label, row in confusion(model.evidence(texts, labels)).items()}
    assert rows == {"a": [1, 0, 0, 2], "b": [0, 1, 0, 0], "other": [0, 1, 0, 1]}
    with pytest.raises(SeedTopicError, match="No label names a topic"):
        model.evaluate(["ant", "bee"], [0, 1])


def test_calibration_error_by_hand():
    confidence, right = np.array([0.82, 0.88, 0.55, 1.0]), np.array([True, False, True, True])
    assert calibration_error(confidence, right) == pytest.approx((2 * 0.35 + 0.45) / 4)


@given(st.lists(st.lists(st.integers(-1, 4), max_size=9), min_size=1, max_size=4), st.integers(1, 5))
def test_window_shares_match_windows_that_are_spelled_out(documents, window):
    known = [[word for word in document if word >= 0] for document in documents]
    windows = [d[start : start + window] for d in known for start in range(max(1, len(d) - window + 1))]
    holds = np.array([[word in part for word in (3, 0, 1)] for part in windows], float)
    np.testing.assert_allclose(
        window_shares(as_sequences(documents), [[3, 0, 1]], window)[0], holds.T @ holds / len(holds)
    )


def test_coherence_agrees_with_gensim():
    random, topics = np.random.default_rng(0), [[0, 1, 2, 3], [4, 9, 2, 11]]
    repeating = [random.integers(14, size=random.integers(1, 9)).tolist() for _ in range(80)]
    counts = sparse.csr_array([np.bincount(document, minlength=14) for document in repeating])
    assert npmi(counts, topics) == pytest.approx(gensims("c_npmi", repeating, topics, 110))
    assert c_v(as_sequences(repeating), topics, 110) == pytest.approx(
        gensims("c_v", repeating, topics, 110), abs=1e-6
    )
    # Where windows slide, gensim forgets a word as soon as one of its copies leaves. So these repeat none.
    distinct = [random.permutation(14)[: random.integers(1, 14)].tolist() for _ in range(30)]
    assert c_v(as_sequences(distinct), topics, 3) == pytest.approx(
        gensims("c_v", distinct, topics, 3), abs=1e-6
    )


def test_significance_by_hand():
    same = significance(np.full((4, 2), 0.25), np.array([[0.3, 0.7]] * 5))
    assert same == pytest.approx({"kl_u": 0, "kl_v": 0, "kl_b": 0})
    apart = significance(np.array([[0.5, 0], [0.5, 0], [0, 1]]), np.array([[1.0, 0], [1, 0], [1, 0], [0, 1]]))
    halves = math.log(4 / 3) / 2 + math.log(4) / 2
    assert apart == pytest.approx({"kl_u": (math.log(1.5) + math.log(3)) / 2, "kl_v": halves, "kl_b": halves})


def test_link_ranks_by_hand():
    theta = np.array([[1, 0], [0.75, 0.25], [0.75, 0.25], [0, 1]])
    # From 0, documents 1 and 2 tie for first. From 1, document 0 leads. From 0 and 3, the other is last.
    assert link_ranks(theta, theta, np.array([[0, 1], [0, 3]])).tolist() == [1.5, 3, 1, 3]


def test_clarity_by_hand():
    first, second = np.array([[1, 0], [1, 0], [0, 1]], bool), np.array([[1, 0], [0, 0], [0, 1]], bool)
    assert stability(first, second) == pytest.approx((2 / 3 + 1) / 2)
    # Each topic has one of two equally common words, which smoothing brings to 1.1 in 1.2.
    assert distinctness(np.eye(2), np.ones(2)) == pytest.approx(math.log(1.1 / 1.2 / 0.5))


def test_clarity_prefers_the_better_seeds(model):
    texts, vague = planted()[0], {"a": ["customer"], "b": ["today"], "c": ["week"]}
    worse = SeededTopicModel(vague, config="seed-match").fit(texts)
    assert model.evaluate(texts)["clarity"] > 2 * worse.evaluate(texts)["clarity"]
