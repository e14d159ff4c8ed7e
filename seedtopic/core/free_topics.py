"""Decide how many free topics a corpus needs, and which documents they start from."""

from typing import Literal

from torch import Tensor

from seedtopic.core.clustering import cluster
from seedtopic.core.corpus import Corpus
from seedtopic.core.problem import seed_evidence
from seedtopic.core.sparse import SparseMatrix

_SURVEY_CLUSTERS = 40
_DOCUMENTS_PER_CLUSTER = 30
_MOST_AUTOMATIC_TOPICS = 30


def start_free_topics(corpus: Corpus, seeds: Tensor, wanted: int | Literal["auto"]) -> Tensor:
    """Documents x free topics: 1 where a free topic starts from a document."""
    if wanted == 0:
        return seeds.new_zeros(len(corpus), 0)
    evidence = seed_evidence(corpus, seeds)
    has_seed = evidence.sum(1) > 0
    # Clusters must not see the seeds, or each topic would split into documents with and without them.
    context = corpus.tfidf.with_values(corpus.tfidf.values * corpus.tfidf.by_column(~seeds.any(1)))
    affinity = _affinity(context, evidence)
    covered = affinity >= 1
    topics = count_free_topics(covered, has_seed, seeds.shape[1]) if wanted == "auto" else wanted
    if topics == 0:
        return seeds.new_zeros(len(corpus), 0)

    # Documents without seeds come first, from the clusters that lean least to any seeded topic.
    order = (affinity + has_seed * affinity.max()).argsort(stable=True)
    fair_share = len(corpus) // (2 * (topics + seeds.shape[1]))
    fewest = topics * max(1, min(fair_share, _DOCUMENTS_PER_CLUSTER // 2))
    rows = order[: max(int((~covered & ~has_seed).sum()), fewest)]
    return seeds.new_zeros(len(corpus), topics).index_copy_(0, rows, cluster(corpus.tfidf.take(rows), topics))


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
