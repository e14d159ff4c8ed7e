"""Components against values worked out by hand or by another library."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer
from torch.testing import assert_close

from seedtopic.components.augmentations.tfidf_replacement import TfidfReplacement
from seedtopic.components.decoders.additive_seed import AdditiveSeedDecoder
from seedtopic.components.encoders.tfidf_embeddings import TfidfEmbeddings
from seedtopic.components.rankings.lift import DocumentLiftRanking, LiftRanking
from seedtopic.components.supervision.seed_documents import SeedDocumentTargets
from seedtopic.components.supervision.seed_words import SeedWordTargets
from seedtopic.components.tallies import topic_words
from seedtopic.core.problem import Problem
from support import as_sparse, make_problem

# The documents "a a b c", "a b", "a d" and "a c d".
COUNTS = [[2, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, 1], [1, 0, 1, 1]]
B_AGAINST_D = make_problem(COUNTS, [[0, 0], [1, 0], [0, 0], [0, 1]])


def close(actual, expected):
    assert_close(actual, torch.tensor(np.array(expected), dtype=torch.float32))


def replacement(problem=B_AGAINST_D, **settings):
    augmentation = TfidfReplacement(**settings)
    augmentation.prepare(problem)
    return augmentation


def test_tfidf_embeddings_follow_scikit_learn(problem):
    encoder, embeddings = TfidfEmbeddings(), torch.randn(problem.shape.words, 4)
    encoder.allocate(problem.shape, 4)
    encoder.prepare(problem)
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(problem.corpus.counts.dense().numpy())
    close(encoder(problem.corpus.counts, embeddings).embedding, weights @ embeddings.numpy())


def test_document_target_averages_over_seeds_and_skips_seedless_documents():
    # Topic 0 has the seeds b and c, topic 1 has d. All three have the same idf.
    problem = make_problem([*COUNTS, [3, 0, 0, 0]], [[0, 0], [1, 0], [1, 0], [0, 1]])
    close(
        SeedDocumentTargets().make_targets(problem).documents,
        [[1, 0], [1, 0], [0, 1], [1 / 3, 2 / 3], [0, 0]],
    )


def test_word_target_is_squared_cooccurrence():
    # Seeds b and d. Word a meets 2 of 2 and 1 of 2 of their documents, c meets 0 and 1 of 2, e none.
    counts = [[2, 1, 0, 0, 0], [1, 1, 0, 0, 0], [1, 0, 0, 1, 0], [0, 0, 3, 1, 0], [0, 0, 0, 0, 1]]
    problem = make_problem(counts, [[0, 0], [1, 0], [0, 0], [0, 1], [0, 0]])
    close(SeedWordTargets().make_targets(problem).words, [[0.8, 0.2], [1, 0], [0, 1], [0, 1], [0, 0]])


def test_a_free_topic_has_targets_from_the_documents_that_it_starts_from():
    only_b, start = torch.tensor([[0.0], [1], [0], [0]]), torch.tensor([[0.0], [0], [1], [0]])
    problem = Problem.of(B_AGAINST_D.corpus, only_b).adding(start)
    close(SeedDocumentTargets().make_targets(problem).documents, [[1, 0], [1, 0], [0, 1], [0, 0]])
    close(SeedWordTargets().make_targets(problem).words, [[0.5, 0.5], [1, 0], [1, 0], [0, 1]])


@pytest.mark.parametrize("pin_seeds", [True, False])
def test_additive_decoder(pin_seeds):
    decoder = AdditiveSeedDecoder(kappa=math.log(4), pin_seeds=pin_seeds)
    decoder.allocate(B_AGAINST_D.shape, 1)
    decoder.eta.data.zero_()
    decoder.prepare(B_AGAINST_D)
    close(decoder().exp().T, np.array([[5, 8, 2, 2], [5, 2, 2, 8]]) / 17)
    decoder()[1, 0].backward()
    assert (decoder.eta.grad[1, 0] == 0) == pin_seeds


def test_lift_ranking():
    model = SimpleNamespace(topic_words=lambda: torch.full((4, 1), 0.25))
    scores = LiftRanking()(model, B_AGAINST_D.corpus)
    close(scores[:, 0], [math.log(11 / 20) * math.log(5)] + [math.log(11 / 8) * math.log(3)] * 3)


def test_topic_words_are_smoothed_counts():
    shares = topic_words(B_AGAINST_D.corpus.counts, torch.tensor([[1.0, 0], [1, 0], [0, 1], [0, 1]]))
    close(shares[:, 0], (np.array([3, 2, 1, 0]) + np.array([5, 2, 2, 2]) / 11) / 7)


def test_replacement_distribution_and_chances():
    augmentation, batch = replacement(), as_sparse([[2, 1, 1, 0], [1, 0, 1, 1], [1, 2, 1, 0], [0, 3, 0, 0]])
    close(augmentation.replacements, [5 / 7, 1 / 14, 3 / 14, 0])
    chances = batch.with_values(augmentation.removal_chances(batch)).dense()
    close(chances, [[0.2, 0, 0, 0], [0.3, 0, 0, 0], [4 / 15, 0, 2 / 15, 0], [0, 0, 0, 0]])


def test_replacement_on_average():
    copies = replacement()(as_sparse([[2, 1, 1, 0]] * 20_000)).dense()
    expected = np.array([1.6, 1, 1, 0]) + 0.4 * np.array([5 / 7, 1 / 14, 3 / 14, 0])
    np.testing.assert_allclose(copies.mean(0), expected, atol=0.015)


@given(st.lists(st.lists(st.integers(0, 6), min_size=4, max_size=4), min_size=1, max_size=5), st.floats(0, 1))
def test_replacement_keeps_lengths_and_the_top_word(rows, rate):
    before = torch.tensor(rows, dtype=torch.float32)
    after = replacement(rate=rate)(as_sparse(rows)).dense()
    assert torch.equal(after.sum(1), before.sum(1))
    top = before[:, 1:].argmax(1, keepdim=True) + 1  # a is in every document, and the others share one idf
    assert (after.gather(1, top) >= before.gather(1, top)).all()
    assert rate > 0 or torch.equal(after, before)


def test_replacement_can_leave_seeds_alone(problem):
    before = problem.corpus.counts.dense()
    after = replacement(problem, rate=0.8, protect_seeds=True)(problem.corpus.counts).dense()
    seeds = problem.seeds.any(1)
    assert torch.equal(after[:, seeds], before[:, seeds])
    assert not torch.equal(after, before)


def test_replacement_is_uniform_where_all_words_score_alike():
    close(replacement(make_problem([[1, 0], [0, 1]], [[1, 0], [0, 1]])).replacements, [0.5, 0.5])


def test_document_lift_ranking():
    model = SimpleNamespace(
        used_among=lambda **_: {}, proportions=lambda counts: torch.tensor([[1.0, 0], [1, 0], [0, 1], [0, 1]])
    )
    # The first two documents hold a, b, c and a, b. One presence of smoothing is shared 4:2:2:2.
    inside, overall = (
        (np.array([2, 2, 1, 0]) + np.array([0.4, 0.2, 0.2, 0.2])) / 6,
        np.array([0.4, 0.2, 0.2, 0.2]),
    )
    close(
        DocumentLiftRanking()(model, B_AGAINST_D.corpus)[:, 0],
        np.log(inside / overall) * np.log([5, 3, 3, 3]),
    )


def test_word_target_with_equal_documents_and_smoothing():
    # Word a is a third of one of b's documents and half of the other, and half of d's only one.
    # The other words meet one seed each.
    targets = SeedWordTargets(exponent=1.0, smoothing=1.0, equal_documents=True).make_targets(
        make_problem([[1, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, 1]], [[0, 0], [1, 0], [0, 0], [0, 1]])
    )
    a = np.array([(1 / 3 + 1 / 2) / 2, 1 / 2])
    close(targets.words, [(a / a.sum() + 0.5) / 2, [0.75, 0.25], [0.75, 0.25], [0.25, 0.75]])
