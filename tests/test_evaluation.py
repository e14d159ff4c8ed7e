import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from seedtopic import SeededTopicModel, SeedTopicError
from seedtopic.evaluation.classification import f1_scores
from seedtopic.evaluation.coherence import diversity, npmi
from seedtopic.evaluation.perplexity import split_tokens


def test_npmi_by_hand():
    counts = sparse.csr_array([[2, 1, 0, 1, 1], [1, 1, 0, 1, 1], [1, 0, 0, 1, 1], [0, 0, 5, 1, 1]])
    pair = math.log(0.5 / (0.75 * 0.5)) / math.log(2)
    assert npmi(counts, [[0, 1]]) == pytest.approx(pair)
    assert npmi(counts, [[0, 1, 2], [3, 4]]) == pytest.approx(((pair - 2) / 3 + 1) / 2)


def test_diversity_by_hand():
    assert diversity([[1, 2, 3], [3, 4, 1]]) == 4 / 6


def test_f1_counts_free_topics_and_no_topic_as_misses():
    labels = ["a", " A", "a", "b", "other", "other", ""]
    predicted = ["a", "unseeded-1", "", "b", "b", "unseeded-1", "a"]
    # a: 1 hit and 2 misses. b: 1 hit and 1 false alarm. c: never there and never given.
    expected = {"f1_macro": (2 / 4 + 2 / 3) / 2, "f1_micro": 4 / 7}
    assert f1_scores(labels, predicted, ["a", "b", "c"]) == pytest.approx(expected)


def test_labels_that_name_no_topic_are_refused():
    with pytest.raises(SeedTopicError, match="No label names a topic"):
        f1_scores(["0", "1"], ["a", "b"], ["a", "b"])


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
