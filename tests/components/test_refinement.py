import math

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import Ridge
from torch.testing import assert_close

from seedtopic.components.refinements.anchored_em import AnchoredEm
from seedtopic.components.scorers.ridge import solve_ridge
from seedtopic.components.supervision.refined import RefinedTargets, rank_within
from seedtopic.core.kinds import Strengths
from support import as_sparse


def test_em_rounds_match_the_documented_formulas(problem):
    W, S = problem.corpus.tfidf.dense().double().numpy(), problem.seeds.numpy()
    E = W @ (S / S.sum(0))
    total = E.sum(1, keepdims=True)
    Q = E / np.maximum(total, 1e-30)
    A = 0.5 * np.log(1 + Q / 0.05) * (total / total[total > 0].mean()) ** 0.4
    mass, df = W.sum(0)[:, None], (W > 0).sum(0)[:, None]
    for _ in range(3):
        C = W.T @ Q
        scale = C.sum(0).mean() / C.sum(0)
        B = np.log((C * scale + 0.2) / (C * scale + 0.2).sum(0))
        B -= B.mean(1, keepdims=True)
        norm = np.sqrt((B**2).sum(1, keepdims=True)) + 1e-3
        emphasis = np.sqrt(norm / np.average(norm, weights=mass))
        others = np.maximum(C - 0.7 * mass / df, 0) * scale + 0.2
        logits = 1.1 * (W @ (emphasis * B) - 0.28 * Q * (W**2 @ (emphasis * scale / others))) + A
        Q = softmax(logits, axis=1)
    actual, _ = AnchoredEm()(problem, Strengths(rounds=3, anchor=0.5, smoothing=0.2, size_prior=0))
    np.testing.assert_allclose(actual, logits, atol=1e-4)


def test_size_bias_is_full_on_skewed_topics_and_absent_on_even_ones():
    def bias(*sizes):
        return AnchoredEm().size_bias(
            50 * torch.eye(2).repeat_interleave(torch.tensor(sizes), dim=0), seeded_topics=2
        )

    assert_close(bias(89, 9), torch.tensor([math.log(2.3 / 1.5), math.log(0.7 / 1.5)]))
    assert_close(bias(49, 49), torch.zeros(2))


def test_documents_without_seeds_get_the_right_target(problem):
    seedless = ~(problem.corpus.counts @ problem.seeds).any(1)
    assert seedless.sum() > 10
    targets = RefinedTargets().make_targets(problem).documents
    assert torch.equal(targets.argmax(1)[seedless], (torch.arange(60) % 3)[seedless])


@given(st.integers(0, 999))
def test_ridge_matches_scikit_learn(seed):
    random = np.random.default_rng(seed)
    features = random.random((12, 5)) * (random.random((12, 5)) < 0.6)
    targets, weights = random.normal(size=(12, 3)), random.integers(0, 3, 12) + np.eye(12)[0]
    solution = solve_ridge(
        as_sparse(features, np.float64), torch.tensor(targets), torch.tensor(weights), 2.0, steps=5
    )
    expected = Ridge(alpha=2.0, fit_intercept=False).fit(features, targets, weights).coef_.T
    np.testing.assert_allclose(solution, expected, atol=1e-8)


def test_rank_within():
    ranks = rank_within(torch.tensor([2, 0, 2, 0, 2]), torch.tensor([0.1, 0.5, 0.9, 0.7, 0.1]))
    assert ranks.tolist() == [1, 1, 0, 0, 2]
