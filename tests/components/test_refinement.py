"""Each stage of refined supervision: its formula, and what it is for."""

import math
from dataclasses import replace

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import Ridge
from torch.testing import assert_close

from seedtopic import SeededTopicModel
from seedtopic.components.calibrations.scales import FixedScale, LeadScale
from seedtopic.components.refinements.anchored_em import AnchoredEm
from seedtopic.components.refinements.anchors import Anchors
from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.components.scorers.ridge import RidgeScorer, solve_ridge
from seedtopic.components.supervision.refined import RefinedTargets, most_confident, rank_within
from seedtopic.core.kinds import Refined, Refinement, Strengths
from support import COMMON, SEEDS, as_sparse, make_problem, planted

# Words: the seeds a and b of topic 0, the seed c of topic 1, and d.
SMALL = make_problem(
    [[1, 0, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 1]], [[1, 0], [1, 0], [0, 1], [0, 0]]
)


def accuracy(texts, labels, seeds=SEEDS, *bindings):
    model = SeededTopicModel(seeds, config="seed-em", unseeded=0, bindings=bindings)
    return (model.fit_predict(texts) == labels).mean()


def test_rounds_match_the_documented_formulas(problem):
    anchors, seeds = Anchors(), SeedEvidence(problem)
    W, S = problem.corpus.tfidf.dense().double().numpy(), problem.seeds.numpy()
    Q, pull = anchors.first_beliefs(seeds).numpy(), anchors.pull(seeds).numpy()
    mass, df, holds = W.sum(0)[:, None], (W > 0).sum(0)[:, None], W @ S > 0
    recall = holds.any(1).mean()
    for _ in range(3):
        C = W.T @ Q
        resizing = C.sum(0).mean() / C.sum(0)
        smoothed = C * resizing + 0.2
        B = np.log(smoothed / smoothed.sum(0))
        B -= B.mean(1, keepdims=True)
        norm = np.sqrt((B**2).sum(1, keepdims=True)) + 1e-3
        say = 2 * (norm / np.average(norm, weights=mass)) ** 0.25
        own = Q * (
            (W * ~S.any(1)) @ (say * np.log((np.maximum(C - mass / df, 0) * resizing + 0.2) / smoothed))
        )
        logits = W @ (say * B) + 0.4 * own + 0.5 * pull + 0.7 * ~holds * np.log(1 - 0.9 * recall)
        Q = softmax(logits, axis=1)
        recall = ((Q * holds).sum(0) + 1) / (Q.sum(0) + 3)
    refinement = AnchoredEm(vote_scale=2.0, emphasis=0.25, own_vote=0.4, absence=0.7, anchors=anchors)
    actual = refinement(problem, Strengths(rounds=3, anchor=0.5, smoothing=0.2, size_prior=0))
    np.testing.assert_allclose(actual.logits, logits, atol=2e-3)
    np.testing.assert_allclose(actual.context, (W * ~S.any(1)) @ (say * B) + own, atol=2e-3)


def test_first_beliefs_and_pull_by_hand():
    seeds = SeedEvidence(replace(SMALL, seed_ranks=torch.tensor([[2.0, 1], [1, 1], [1, 1], [1, 1]])))
    # b is first and in one document, so it weighs 1. a is second and in two: 1/2 * 1/2.
    anchors = Anchors(order=1.0, rarity=1.0, few=0.0, agreement=0.0, floor=0.5, growth=1.0, pull_order=0.0)
    assert_close(anchors.first_beliefs(seeds), torch.tensor([[0.25, 0], [1, 0], [0, 1], [0, 0]]))
    W = SMALL.corpus.tfidf.dense()
    evidence = torch.stack([(W[:, 0] + W[:, 1]) / 2, W[:, 2]], 1)
    assert_close(anchors.pull(seeds), math.log(3) * evidence / (evidence.sum() / 3))


def test_coverage_by_hand():
    problem = make_problem([[1, 0]] * 50 + [[0, 1]] * 150, [[1], [0]]).adding(torch.zeros(200, 2))
    groups = torch.tensor([0] * 40 + [1] * 10 + [0] * 10 + [1] * 40 + [2] * 100)
    marked, sizes = SeedEvidence(problem).coverage(torch.eye(3)[groups])
    rates = (np.array([40, 10, 0]) + 3 / 4) / (np.array([51, 51, 101]) + 3)
    np.testing.assert_allclose(marked[:, 0], np.maximum(rates - 1 / 8, 0) / (rates[0] - 1 / 8), rtol=1e-5)
    assert sizes.tolist() == [51, 51, 101]


def test_documents_without_seeds_get_the_right_target(problem):
    seedless = ~(problem.corpus.counts @ problem.seeds).any(1)
    assert seedless.sum() > 10
    targets = RefinedTargets().make_targets(problem).documents
    assert torch.equal(targets.argmax(1)[seedless], (torch.arange(60) % 3)[seedless])


def test_further_rounds_reach_words_that_never_meet_a_seed():
    random = np.random.default_rng(0)
    steps = random.integers(5, size=400)
    labels = ["a", "b"] * 200
    texts = [
        f"{label}x{step} {label}x{step + 1} any{random.integers(99)}"
        for label, step in zip(labels, steps, strict=True)
    ]
    seeds = {"a": ["ax0"], "b": ["bx0"]}
    assert accuracy(texts, labels, seeds) > accuracy(texts, labels, seeds, "RefinedTargets.rounds = 1") + 0.1


def test_the_anchor_keeps_topics_from_sliding_to_a_stronger_theme():
    """Seeds mark colours. The documents' style, which most words follow, mostly goes with the colour."""
    random = np.random.default_rng(0)
    labels = ["red", "blue"] * 200
    styles = [label if random.random() < 0.75 else {"red": "blue", "blue": "red"}[label] for label in labels]
    texts = [
        " ".join([label, *(f"{style}style{n}" for n in random.integers(30, size=8))])
        for label, style in zip(labels, styles, strict=True)
    ]
    seeds, loose = (
        {"red": ["red"], "blue": ["blue"]},
        ("RefinedTargets.anchor = 0.0", "AnchoredEm.absence = 0.0"),
    )
    assert (
        accuracy(texts, labels, seeds, "RefinedTargets.anchor = 5.0")
        > 0.95
        > 0.85
        > accuracy(texts, labels, seeds, *loose)
    )


def test_the_size_prior_keeps_small_topics_off_a_large_ones_edges():
    random = np.random.default_rng(0)
    texts, labels = planted(1200, ("billing",) * 10 + ("delivery", "login"))
    vague = [" ".join(random.choice([*COMMON.split(), "tax"], 6)) for _ in range(200)]
    texts, labels = [*texts, *vague], [*labels, *["billing"] * 200]
    assert accuracy(texts, labels) > accuracy(texts, labels, SEEDS, "RefinedTargets.size_prior = 0.0") + 0.02


class Given(Refinement):
    def __init__(self, logits):
        super().__init__()
        self.answer = logits

    def forward(self, problem, strengths, views=()):
        return Refined(self.answer, torch.zeros(problem.shape), self.answer)


def test_the_scorer_does_not_learn_from_doubtful_documents():
    # Word 2 is in three documents that lean narrowly to topic 0, and in one that is surely of topic 1.
    problem = make_problem([[1, 0, 0]] * 30 + [[0, 0, 1]] * 4 + [[0, 1, 0]] * 30, [[1, 0], [0, 1], [0, 0]])
    logits = torch.tensor([[5.0, 0]] * 30 + [[0.1, 0]] * 3 + [[0, 6.0]] + [[0, 5.0]] * 30)
    for keep, expected in ((0.9, 1), (1.0, 0)):
        assert (
            RefinedTargets(keep=keep, refinement=Given(logits)).make_targets(problem).documents[30].argmax()
            == expected
        )
    assert most_confident(logits, 0.9)[28:34].tolist() == [True] * 2 + [False] * 3 + [True]


def test_the_scorer_gives_a_small_topic_more_weight():
    problem = make_problem([[1, 0, 0]] * 40 + [[0, 0, 1]] * 7 + [[0, 1, 0]] * 3, [[1, 0], [0, 1], [0, 0]])
    logits = torch.eye(2)[[0] * 44 + [1] * 6]
    for balance, expected in ((0.5, 1), (0.0, 0)):
        source = RefinedTargets(keep=1.0, refinement=Given(logits), scorer=RidgeScorer(LeadScale(), balance))
        assert source.make_targets(problem).documents[40].argmax() == expected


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


def test_calibration_by_hand():
    problem = SMALL.adding(torch.zeros(4, 1))
    # One of four documents is outside. The other words agree with one of topic 0's two holders, and 1's one.
    refined = Refined(torch.eye(3)[[0, 0, 1, 2]], torch.zeros(4, 3), torch.eye(3)[[0, 1, 1, 2]])
    scale = 3 * (2 + math.log(3)) * (1 - 0.4 / 4) * ((2 / 3 + 2 / 2) / 2) ** 2
    scores, settings = torch.tensor([[0.9, 0, 0]]), (2.0, 1.0, 0.4, 2.0)
    for calibration, factor in ((FixedScale(*settings), 1), (LeadScale(*settings, 0.2, 1.0), 1 / 2)):
        calibration.allocate(problem.shape)
        calibration.fit(problem, refined, 3.0)
        assert_close(calibration(scores), scale * factor * scores)


def test_confidence_is_the_lead_over_the_second_topic_and_not_the_height():
    logits = torch.tensor([[9.0, 8, 0], [3, 0, 1], [5, 5, -9], [2, -1, -1]])
    assert most_confident(logits, 0.5).tolist() == [False, True, False, True]
