from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from seedtopic.components.clustering import cluster
from seedtopic.components.supervision.refined import RefinedTargets
from seedtopic.components.tallies import seed_evidence
from seedtopic.core.kinds import FreeTopics
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("free_topics", "SeedlessClusters")
class SeedlessClusters(FreeTopics):
    """Start free topics from the clusters of documents that lean to no seeded topic.

    The survey has up to `clusters` clusters of `cluster_size` documents. With u the share of documents in
    uncovered clusters and s the seed rate in the others, `auto` asks for `growth` * u * s ^ `rarity` topics,
    at most `most`: none if u is under `least_uncovered`, and at least one over `surely_uncovered`. After the
    refinement of `trial`, each seeded topic is cut into up to `parts` parts of `part_size` documents, and a
    part with under `stray_rate` of the topic's seed rate becomes a further free topic.
    """

    def __init__(
        self,
        clusters: PositiveInt = 40,
        cluster_size: PositiveInt = 30,
        growth: PositiveFloat = 240.0,
        rarity: PositiveFloat = 2.5,
        most: PositiveInt = 30,
        least_uncovered: Share = 0.15,
        surely_uncovered: Share = 0.45,
        parts: PositiveInt = 4,
        part_size: PositiveInt = 25,
        stray_rate: Share = 0.55,
        trial: RefinedTargets | None = None,
    ) -> None:
        super().__init__()
        self.clusters = clusters
        self.cluster_size = cluster_size
        self.growth = growth
        self.rarity = rarity
        self.most = most
        self.least_uncovered = least_uncovered
        self.surely_uncovered = surely_uncovered
        self.parts = parts
        self.part_size = part_size
        self.stray_rate = stray_rate
        self.trial = trial or RefinedTargets(rounds=8)

    def forward(self, problem: Problem, wanted: int | Literal["auto"]) -> Problem:
        corpus, seeds, seeded = problem.corpus, problem.seeds, problem.seeded_topics
        if wanted != "auto" and not seeded:
            return problem.adding(cluster(corpus.tfidf, wanted))
        evidence = seed_evidence(corpus, seeds)
        has_seed = evidence.sum(1) > 0
        # Clusters must not see the seeds, or each topic would split into documents with and without them.
        context = corpus.tfidf.with_values(corpus.tfidf.values * corpus.tfidf.by_column(~seeds.any(1)))
        affinity = self._affinity(context, evidence)
        covered = affinity >= 1
        topics = self.count(covered, has_seed, seeded) if wanted == "auto" else wanted
        if topics == 0:
            return problem

        # Documents without seeds come first, from the clusters that lean least to any seeded topic.
        order = (affinity + has_seed * affinity.max()).argsort(stable=True)
        fair_share = len(corpus) // (2 * (topics + seeded))
        fewest = topics * max(1, min(fair_share, self.cluster_size // 2))
        rows = order[: max(int((~covered & ~has_seed).sum()), fewest)]
        start = seeds.new_zeros(len(corpus), topics)
        trial = problem.adding(start.index_copy_(0, rows, cluster(corpus.tfidf.take(rows), topics)))
        if wanted != "auto":
            return trial
        labels = self.trial.refinement(trial, self.trial.strengths).logits.argmax(1)
        strays = [
            part for k in range(seeded) for part in self._strays(context, labels == k, evidence[:, k] > 0)
        ]
        if not strays:
            return trial
        found = [labels == k for k in range(seeded, trial.shape.topics)]
        start = torch.stack([*found, *strays], 1) & ~has_seed[:, None]
        return problem.adding(start[:, start.any(0)][:, : 2 * self.most].float())

    def count(self, covered: Tensor, has_seed: Tensor, seeded_topics: int) -> int:
        """More free topics for a larger uncovered share, but fewer where seeds are rare.

        The absence of rare seeds proves little, and each free topic would take a part of a seeded one.
        """
        uncovered = int((~covered).sum())
        share = uncovered / len(covered)
        seed_rate = float((has_seed & covered).sum() / covered.sum().clamp_min(1))
        needs_a_rival = seeded_topics == 1
        if share <= self.least_uncovered or uncovered * seed_rate < 5:
            return int(needs_a_rival)
        fewest = int(needs_a_rival or share > self.surely_uncovered)
        most = min(self.most, 1 + uncovered // self.cluster_size)
        return max(fewest, min(round(self.growth * share * seed_rate**self.rarity), most))

    def _strays(self, context: SparseMatrix, is_member: Tensor, has_seed: Tensor) -> list[Tensor]:
        """The clusters inside a topic that lack its seeds: neighbouring themes, which it has swallowed.

        That is evidence only if most of the topic's own documents do have a seed.
        """
        rows = is_member.nonzero().squeeze(1)
        if (parts := min(self.parts, len(rows) // self.part_size)) < 2:
            return []
        members = cluster(context.take(rows), parts)
        sizes, holders = members.sum(0), members.T @ has_seed[rows].float()
        at_home = (holders.square() / sizes.clamp_min(1)).sum() / holders.sum().clamp_min(1)
        lacking = (holders + 1 < self.stray_rate * at_home * sizes) & (at_home > 0.5)
        return [torch.zeros_like(is_member).index_copy_(0, rows, part > 0) for part in members.T[lacking]]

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
