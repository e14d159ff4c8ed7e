"""Contracts for the kinds that carry seeds to an answer for every document."""

import torch

from seedtopic.core import kinds
from seedtopic.core.problem import Problem
from seedtopic.registry import lookup
from seedtopic.testing.checks import Contracts, restored
from seedtopic.testing.samples import ROWS, batch_of, themes_of


def _refinement(refinement: kinds.Refinement, problem: Problem) -> None:
    strengths = lookup("RefinedTargets").cls().strengths
    logits, votes = refinement(problem, strengths)
    assert (logits.shape, votes.shape) == ((60, 3), problem.shape), (
        "it must give D x K logits and V x K votes"
    )
    assert logits.isfinite().all() & votes.isfinite().all(), "a logit or a vote is not finite"
    assert (logits.argmax(1) == themes_of(problem)).float().mean() > 0.9, "it does not find plain themes"
    swayed = refinement(problem, strengths, [lambda beliefs: torch.tensor([1e3, 0, 0]).expand_as(beliefs)])
    assert not swayed.logits.argmax(1).any(), "it ignores its views"


def _view(view: kinds.View, problem: Problem) -> None:
    themes = torch.eye(3)[themes_of(problem)]
    view.prepare(problem, kinds.Vectors(themes + 0.1 * torch.randn(60, 3), torch.eye(3)))
    for scores in (view(themes), view.revise(themes, themes)):
        assert scores.shape == (60, 3), "it must give D x K scores"
        assert torch.equal(scores.argmax(1), themes_of(problem)), "it contradicts plain vectors and beliefs"


def _scorer(scorer: kinds.Scorer, problem: Problem) -> None:
    themes = torch.eye(3)[themes_of(problem)]
    votes = problem.corpus.tfidf.T @ (themes - 1 / 3)
    scorer.allocate(problem.shape)
    scorer.fit(problem, kinds.Refined(5 * themes, votes), torch.ones(60, dtype=torch.bool), 1.0)
    scorer.calibration.fit(problem, 1.0)
    logits = scorer.eval()(problem.corpus.counts)
    assert torch.equal(logits.argmax(1), themes_of(problem)), "it does not learn plain themes"
    assert torch.equal(scorer(batch_of(problem)), logits[ROWS]), "it depends on the batch"
    assert torch.equal(restored(scorer, problem.shape)(problem.corpus.counts), logits), (
        "it changes when it is saved"
    )


def _calibration(calibration: kinds.Calibration, problem: Problem) -> None:
    scores, confidences = torch.cat([torch.randn(8, 3) / 4, torch.zeros(1, 3)]), []
    for sharpness in (1.0, 2.0):
        calibration.allocate(problem.shape)
        calibration.fit(problem, sharpness)
        logits = calibration(scores)
        confidences.append(logits.softmax(1).amax(1).mean())
    assert logits.isfinite().all(), "a logit is not finite"
    assert torch.equal(logits[:-1].argsort(1), scores[:-1].argsort(1)), "it changes the order of the topics"
    assert confidences[0] < confidences[1], "sharpness does not raise the confidence"
    assert torch.equal(calibration(scores[2:3]), logits[2:3]), "it depends on the batch"
    assert torch.equal(restored(calibration, problem.shape)(scores), logits), "it changes when it is saved"


def _free_topics(free_topics: kinds.FreeTopics, problem: Problem) -> None:
    partial = Problem.of(problem.corpus, problem.seeds[:, :2], words=problem.words)
    for wanted in (1, 2):
        full = free_topics(partial, wanted)
        assert full.shape.topics == 2 + wanted, "it does not add as many topics as were asked for"
        assert torch.equal(full.seeds[:, :2], partial.seeds), "it changes the seeds"
        assert full.free_start[:, 2:].any(0).all(), "a free topic starts from no document"
    alone = Problem.of(problem.corpus, problem.seeds[:, :1], words=problem.words)
    assert free_topics(alone, "auto").shape.topics > 1, "it leaves a single topic without a rival"


CONTRACTS: Contracts = {
    "refinement": (kinds.Refinement, _refinement),
    "view": (kinds.View, _view),
    "scorer": (kinds.Scorer, _scorer),
    "calibration": (kinds.Calibration, _calibration),
    "free_topics": (kinds.FreeTopics, _free_topics),
}
