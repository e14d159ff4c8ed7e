from typing import Literal

from pydantic import PositiveInt
from torch import Tensor

from seedtopic.components.clustering import cluster
from seedtopic.components.free_topics.outsiders import Outsiders, fewest_members
from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import FreeTopics
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("free_topics", "SeedlessClusters")
class SeedlessClusters(FreeTopics):
    """Start free topics from the clusters of documents that lean to no seeded topic.

    The survey has up to `clusters` clusters of `cluster_size` documents. It cannot tell how many free topics
    a corpus needs, and leaves `auto` to Outsiders.
    """

    def __init__(self, clusters: PositiveInt = 40, cluster_size: PositiveInt = 30) -> None:
        super().__init__()
        self.clusters = clusters
        self.cluster_size = cluster_size

    def forward(self, problem: Problem, wanted: int | Literal["auto"]) -> Problem:
        corpus, seeds = problem.corpus, problem.seeds
        if wanted == "auto":
            return Outsiders()(problem, wanted)
        if not problem.seeded_topics:
            return problem.adding(cluster(corpus.tfidf, wanted))
        # A shared seed has less say.
        evidence = corpus.tfidf @ normalize(seeds * normalize(seeds, 1), 0)
        has_seed = evidence.sum(1) > 0
        affinity = self._affinity(SeedEvidence(problem).rest, evidence)

        # Documents without seeds come first, from the clusters that lean least to any seeded topic.
        order = (affinity + has_seed * affinity.max()).argsort(stable=True)
        fewest = fewest_members(problem, wanted, self.cluster_size // 2)
        rows = order[: max(int(((affinity < 1) & ~has_seed).sum()), fewest)]
        start = seeds.new_zeros(len(corpus), wanted)
        return problem.adding(start.index_copy_(0, rows, cluster(corpus.tfidf.take(rows), wanted)))

    def _affinity(self, context: SparseMatrix, evidence: Tensor) -> Tensor:
        """How strongly each document's cluster leans to its nearest seeded topic. Under 1 is not at all.

        The bar for a topic lies between its seeds' rate in the corpus and their rate where they are at home.
        """
        members = cluster(context, max(4, min(self.clusters, len(evidence) // self.cluster_size)))
        sizes = members.sum(0)[:, None]
        overall = evidence.mean(0)
        rates = (members.T @ evidence + 2 * overall) / (sizes + 2)
        at_home = (rates.square() * sizes).sum(0) / (rates * sizes).sum(0)
        return members @ (rates / (overall * at_home).sqrt()).amax(1)
