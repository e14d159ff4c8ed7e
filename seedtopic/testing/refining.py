"""Contracts for the kinds that carry seeds to an answer for every document."""

import torch
from scipy import sparse
from torch.testing import assert_close

from seedtopic.core import kinds
from seedtopic.core.problem import Problem
from seedtopic.registry import lookup
from seedtopic.testing.checks import Contracts, assert_shape, restored
from seedtopic.testing.samples import ROWS, batch_of, inputs_for, themes_of


def _refinement(refinement: kinds.Refinement, problem: Problem) -> None:
    strengths = lookup("RefinedTargets").cls().strengths
    logits, votes, context = refinement(problem, strengths)
    assert (logits.shape, votes.shape, context.shape) == ((60, 3), problem.shape, (60, 3)), (
        "it must give D x K logits, V x K votes and a D x K context"
    )
    assert logits.isfinite().all() & votes.isfinite().all(), "a logit or a vote is not finite"
    assert (logits.argmax(1) == themes_of(problem)).float().mean() > 0.9, "it does not find plain themes"
    swayed = refinement(problem, strengths, [lambda beliefs: torch.tensor([1e3, 0, 0]).expand_as(beliefs)])
    assert not swayed.logits.argmax(1).any(), "it ignores its views"


def _view(view: kinds.View, problem: Problem) -> None:
    themes = torch.eye(3)[themes_of(problem)]
    view.prepare(problem, kinds.Vectors(themes + 0.1 * torch.randn(60, 3), torch.eye(3)))
    logits = view(themes)
    assert logits.shape == (60, 3), "it must give D x K logits"
    assert torch.equal(logits.argmax(1), themes_of(problem)), "it contradicts plain vectors and beliefs"


def _embedder(embedder: kinds.Embedder, problem: Problem) -> None:
    settled, (documents, topics) = embedder.fit(problem)
    assert_shape("the documents' vectors", documents, (60, settled.width), "D x width")
    assert_shape("the topics' vectors", topics, (3, settled.width), "seeded topics x width")
    for copy, fault in (
        (settled, "it depends on the batch"),
        (restored(settled, problem.shape), "it changes when it is saved"),
    ):
        assert_close(copy(batch_of(problem), **inputs_for(copy, problem)), documents[ROWS], msg=fault)


def _selection(selection: kinds.Selection, problem: Problem) -> None:
    rows = selection(sparse.csr_array(problem.corpus.counts.dense().numpy())).tolist()
    assert rows, "it chooses no document"
    assert len(set(rows)) == len(rows), "it chooses a document twice"
    assert set(rows) <= set(range(60)), "it chooses a row that is not there"


def _seed_weighting(weighting: kinds.SeedWeighting, problem: Problem) -> None:
    given = problem.seeds.clone()
    weights = weighting(problem)
    assert_shape("the weights", weights, problem.shape, "V x K")
    assert torch.equal(problem.seeds, given), "it changes its argument"
    assert ((weights >= 0) & (weights <= 1)).all(), "a weight is not between 0 and 1"
    assert weights.any(0).all(), "it leaves a plain theme without a seed"


def _plain_answer(problem: Problem) -> kinds.Refined:
    themes = torch.eye(3)[themes_of(problem)]
    return kinds.Refined(5 * themes, problem.corpus.tfidf.T @ (themes - 1 / 3), 5 * themes)


def _scorer(scorer: kinds.Scorer, problem: Problem) -> None:
    scorer.allocate(problem.shape)
    scorer.fit(problem, _plain_answer(problem), torch.ones(60, dtype=torch.bool), 1.0)
    scorer.calibration.fit(problem, _plain_answer(problem), 1.0)
    logits = scorer.eval()(problem.corpus.counts, **inputs_for(scorer, problem, range(60)))
    assert torch.equal(logits.argmax(1), themes_of(problem)), "it does not learn plain themes"
    for copy, fault in (
        (scorer, "it depends on the batch"),
        (restored(scorer, problem.shape), "it changes when it is saved"),
    ):
        assert torch.equal(copy(batch_of(problem), **inputs_for(copy, problem)), logits[ROWS]), fault


def _calibration(calibration: kinds.Calibration, problem: Problem) -> None:
    scores, confidences = torch.cat([torch.randn(8, 3) / 4, torch.zeros(1, 3)]), []
    for sharpness in (1.0, 2.0):
        calibration.allocate(problem.shape)
        calibration.fit(problem, _plain_answer(problem), sharpness)
        logits = calibration(scores)
        confidences.append(logits.softmax(1).amax(1).mean())
    assert logits.isfinite().all(), "a logit is not finite"
    assert torch.equal(logits[:-1].argsort(1), scores[:-1].argsort(1)), "it changes the order of the topics"
    assert confidences[0] < confidences[1], "sharpness does not raise the confidence"
    assert torch.equal(calibration(scores[2:3]), logits[2:3]), "it depends on the batch"
    assert torch.equal(restored(calibration, problem.shape)(scores), logits), "it changes when it is saved"


def _free_topics(free_topics: kinds.FreeTopics, problem: Problem) -> None:
    partial = _with_topics(problem, 2)
    for wanted in (1, 2):
        full = free_topics(partial, wanted)
        assert full.shape.topics == 2 + wanted, "it does not add as many topics as were asked for"
        assert torch.equal(full.seeds[:, :2], partial.seeds), "it changes the seeds"
        assert full.free_start[:, 2:].any(0).all(), "a free topic starts from no document"
    alone = _with_topics(problem, 1)
    assert free_topics(alone, "auto").shape.topics > 1, "it leaves a single topic without a rival"


def _with_topics(problem: Problem, topics: int) -> Problem:
    names, descriptions = problem.seeded_names[:topics], problem.descriptions[:topics]
    return Problem.of(
        problem.corpus,
        problem.seeds[:, :topics],
        words=problem.words,
        seeded_names=names,
        descriptions=descriptions,
    )


CONTRACTS: Contracts = {
    "refinement": (kinds.Refinement, _refinement),
    "view": (kinds.View, _view),
    "embedder": (kinds.Embedder, _embedder),
    "selection": (kinds.Selection, _selection),
    "seed_weighting": (kinds.SeedWeighting, _seed_weighting),
    "scorer": (kinds.Scorer, _scorer),
    "calibration": (kinds.Calibration, _calibration),
    "free_topics": (kinds.FreeTopics, _free_topics),
}
