"""Decide how many free topics a corpus needs, and which documents they start from."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from seedtopic.core.corpus import Corpus
from seedtopic.core.problem import seed_evidence
from seedtopic.core.sparse import SparseMatrix

_SURVEY_CLUSTERS = 40
_DOCUMENTS_PER_CLUSTER = 30
_MOST_CLUSTERED_DOCUMENTS = 30_000
_MOST_AUTOMATIC_TOPICS = 30


def start_free_topics(corpus: Corpus, seeds: Tensor, wanted: int | Literal["auto"]) -> Tensor:
    """Documents x free topics: 1 where a free topic starts from a document."""
    if wanted == 0:
        return seeds.new_zeros(len(corpus), 0)
    evidence = seed_evidence(corpus, seeds)
    has_seed = evidence.sum(1) > 0
    affinity = _affinity(corpus, evidence)
    covered = affinity >= 1
    topics = _count(covered, has_seed, seeds.shape[1]) if wanted == "auto" else wanted
    start = seeds.new_zeros(len(corpus), topics)
    if topics:
        # Documents without seeds come first, from the clusters that lean least to any seeded topic.
        order = (affinity + has_seed * affinity.max()).argsort(stable=True)
        fair_share = len(corpus) * topics // (2 * (topics + seeds.shape[1]))
        rows = order[: max(int((~covered & ~has_seed).sum()), fair_share, topics)]
        start[rows] = cluster(corpus.tfidf.take(rows), topics)
    return start


def cluster(documents: SparseMatrix, clusters: int, rounds: int = 8) -> Tensor:
    """Spherical k-means from a random partition. Returns documents x clusters, one-hot."""
    device = documents.values.device
    sampled = torch.randperm(documents.shape[0], device=device)[:_MOST_CLUSTERED_DOCUMENTS]
    sample = documents.take(sampled)
    one_hot = torch.eye(clusters, device=device)
    members = one_hot[torch.arange(len(sampled), device=device) % clusters]
    for remaining in reversed(range(rounds)):
        centres = sample.T @ members
        centres /= centres.square().sum(0).sqrt().clamp_min(1e-12)
        members = functional.embedding(((sample if remaining else documents) @ centres).argmax(1), one_hot)
    return members


def _affinity(corpus: Corpus, evidence: Tensor) -> Tensor:
    """How strongly each document's cluster leans to its nearest seeded topic. Under 1 is not at all.

    The bar for a topic lies between its seeds' rate in the corpus and their rate where they are at home.
    """
    members = cluster(corpus.tfidf, max(4, min(_SURVEY_CLUSTERS, len(corpus) // _DOCUMENTS_PER_CLUSTER)))
    sizes = members.sum(0)[:, None]
    overall = evidence.mean(0)
    rates = (members.T @ evidence + 2 * overall) / (sizes + 2)
    at_home = (rates.square() * sizes).sum(0) / (rates * sizes).sum(0)
    return members @ (rates / (overall**0.7 * at_home**0.3)).amax(1)


def _count(covered: Tensor, has_seed: Tensor, seeded_topics: int) -> int:
    """More free topics for a larger uncovered share, but fewer where seeds are rare.

    The absence of rare seeds proves little, and each free topic would take a part of a seeded one.
    """
    uncovered_share = 1 - float(covered.float().mean())
    seed_rate = float((has_seed & covered).sum() / covered.sum().clamp_min(1))
    topics = round(160 * uncovered_share * seed_rate**2.5) if uncovered_share > 0.15 else 0
    most = min(_MOST_AUTOMATIC_TOPICS, 1 + int(uncovered_share * len(covered)) // _DOCUMENTS_PER_CLUSTER)
    return max(min(topics, most), int(seeded_topics == 1 or uncovered_share > 0.45))
