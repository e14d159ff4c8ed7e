"""Decide how many free topics a corpus needs, and which documents they start from."""

from typing import Literal

import torch
from torch import Tensor

from seedtopic.core.anchored_em import anchored_em
from seedtopic.core.clustering import cluster
from seedtopic.core.problem import Problem, seed_evidence
from seedtopic.core.sparse import SparseMatrix

_SURVEY_CLUSTERS = 40
_DOCUMENTS_PER_CLUSTER = 30
_MOST_AUTOMATIC_TOPICS = 30
_TRIAL_ROUNDS = 8
_PARTS_OF_A_TOPIC = 4
_DOCUMENTS_PER_PART = 25
_STRAY_RATE = 0.55


def with_free_topics(problem: Problem, wanted: int | Literal["auto"]) -> Problem:
    corpus, seeds = problem.corpus, problem.seeds
    if wanted == 0:
        return problem
    if wanted != "auto" and not problem.seeded_topics:
        return problem.adding(cluster(corpus.tfidf, wanted))
    evidence = seed_evidence(corpus, seeds)
    has_seed = evidence.sum(1) > 0
    # Clusters must not see the seeds, or each topic would split into documents with and without them.
    context = corpus.tfidf.with_values(corpus.tfidf.values * corpus.tfidf.by_column(~seeds.any(1)))
    affinity = _affinity(context, evidence)
    covered = affinity >= 1
    topics = count_free_topics(covered, has_seed, seeds.shape[1]) if wanted == "auto" else wanted
    if topics == 0:
        return problem

    # Documents without seeds come first, from the clusters that lean least to any seeded topic.
    order = (affinity + has_seed * affinity.max()).argsort(stable=True)
    fair_share = len(corpus) // (2 * (topics + seeds.shape[1]))
    fewest = topics * max(1, min(fair_share, _DOCUMENTS_PER_CLUSTER // 2))
    rows = order[: max(int((~covered & ~has_seed).sum()), fewest)]
    start = seeds.new_zeros(len(corpus), topics).index_copy_(
        0, rows, cluster(corpus.tfidf.take(rows), topics)
    )
    trial = problem.adding(start)
    if wanted != "auto":
        return trial
    labels = anchored_em(trial, rounds=_TRIAL_ROUNDS)[0].argmax(1)
    strays = [
        part for k in range(seeds.shape[1]) for part in _strays(context, labels == k, evidence[:, k] > 0)
    ]
    if not strays:
        return trial
    start = (
        torch.stack([*(labels == k for k in range(seeds.shape[1], trial.shape.topics)), *strays], 1)
        & ~has_seed[:, None]
    )
    return problem.adding(start[:, start.any(0)][:, : 2 * _MOST_AUTOMATIC_TOPICS].float())


def _strays(context: SparseMatrix, is_member: Tensor, has_seed: Tensor) -> list[Tensor]:
    """The clusters inside a topic that lack its seeds: neighbouring themes, which it has swallowed.

    That is evidence only if most of the topic's own documents do have a seed.
    """
    rows = is_member.nonzero().squeeze(1)
    if (parts := min(_PARTS_OF_A_TOPIC, len(rows) // _DOCUMENTS_PER_PART)) < 2:
        return []
    members = cluster(context.take(rows), parts)
    sizes, holders = members.sum(0), members.T @ has_seed[rows].float()
    at_home = (holders.square() / sizes.clamp_min(1)).sum() / holders.sum().clamp_min(1)
    lacking = (holders + 1 < _STRAY_RATE * at_home * sizes) & (at_home > 0.5)
    return [torch.zeros_like(is_member).index_copy_(0, rows, part > 0) for part in members.T[lacking]]


def count_free_topics(covered: Tensor, has_seed: Tensor, seeded_topics: int) -> int:
    """More free topics for a larger uncovered share, but fewer where seeds are rare.

    The absence of rare seeds proves little, and each free topic would take a part of a seeded one.
    """
    uncovered = int((~covered).sum())
    share = uncovered / len(covered)
    seed_rate = float((has_seed & covered).sum() / covered.sum().clamp_min(1))
    if share <= 0.15 or uncovered * seed_rate < 5:
        return int(seeded_topics == 1)
    most = min(_MOST_AUTOMATIC_TOPICS, 1 + uncovered // _DOCUMENTS_PER_CLUSTER)
    return max(min(round(240 * share * seed_rate**2.5), most), int(seeded_topics == 1 or share > 0.45))


def _affinity(context: SparseMatrix, evidence: Tensor) -> Tensor:
    """How strongly each document's cluster leans to its nearest seeded topic. Under 1 is not at all.

    The bar for a topic lies between its seeds' rate in the corpus and their rate where they are at home.
    """
    members = cluster(context, max(4, min(_SURVEY_CLUSTERS, len(evidence) // _DOCUMENTS_PER_CLUSTER)))
    sizes = members.sum(0)[:, None]
    overall = evidence.mean(0)
    rates = (members.T @ evidence + 2 * overall) / (sizes + 2)
    at_home = (rates.square() * sizes).sum(0) / (rates * sizes).sum(0)
    return members @ (rates / (overall * at_home).sqrt()).amax(1)
