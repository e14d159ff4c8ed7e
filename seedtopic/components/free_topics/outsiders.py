from dataclasses import replace
from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from seedtopic.components.clustering import steady_clusters
from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.components.refinements.open_em import OpenEm
from seedtopic.components.refinements.rare_topics import RareTopics
from seedtopic.components.refinements.rounds import ramp
from seedtopic.core.corpus import softmax
from seedtopic.core.kinds import Embedder, FreeTopics, Refined, Refinement, Strengths, View
from seedtopic.core.problem import Problem
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

_LEAST_CONFUSION = 0.05


@register("free_topics", "Outsiders")
class Outsiders(FreeTopics):
    """Find the documents that belong to no seeded topic, and then describe them by clusters.

    The seeded topics compete with a background of up to `parts` parts of `part_size` documents, in a
    `refinement` under `rounds`, `anchor`, `smoothing` and `size_prior`, and with a `view` of an `embedder`'s
    vectors if there is one. The smoothing is doubled in a corpus of `small_corpus` documents. If `rare`
    then vouches for a topic, they compete again.

    Under `auto`, the background's logits then lose `doubt` * (1 - trust) / trust. Trust rises from 0 to 1 as
    its weight goes from `closed_share` to `open_share`. That is the share of the corpus that it holds and no
    seeds mark, times the seeds' recall ^ `by_recall`, times (confusion / `usual_confusion`) ^ `by_confusion`.
    Confusion is the share of holders whose other words point to another seeded topic. Trust is also 1 for a
    part in which no topic's seeds reach `bare` times their mean density, unless the recall is as low as
    `rare_recall`. Either counts in full only if `telling` seeds are missing there. There are as many free
    topics as make them the size of a seeded one, and at most `most`.
    """

    def __init__(
        self,
        parts: PositiveInt = 8,
        part_size: PositiveInt = 40,
        rounds: PositiveInt = 8,
        anchor: NonNegativeFloat = 2.1,
        smoothing: PositiveFloat = 0.28,
        small_corpus: NonNegativeFloat = 400.0,
        size_prior: NonNegativeFloat = 8.0,
        doubt: NonNegativeFloat = 8.0,
        closed_share: Share = 0.18,
        open_share: Share = 0.3,
        by_recall: NonNegativeFloat = 0.3,
        by_confusion: NonNegativeFloat = 0.5,
        usual_confusion: PositiveFloat = 0.3,
        bare: PositiveFloat = 0.2,
        rare_recall: Share = 0.2,
        telling: PositiveFloat = 10.0,
        most: PositiveInt = 12,
        refinement: Refinement | None = None,
        rare: RareTopics | None = None,
        embedder: Embedder | None = None,
        view: View | None = None,
    ) -> None:
        super().__init__()
        self.parts = parts
        self.part_size = part_size
        self.strengths = Strengths(rounds, anchor, smoothing, size_prior)
        self.small_corpus = small_corpus
        self.doubt = doubt
        self.closed_share = closed_share
        self.open_share = open_share
        self.by_recall = by_recall
        self.by_confusion = by_confusion
        self.usual_confusion = usual_confusion
        self.bare = bare
        self.rare_recall = rare_recall
        self.telling = telling
        self.most = most
        self.refinement = refinement or OpenEm()
        self.rare = rare or RareTopics()
        self.embedder = embedder
        self.view = view

    def forward(self, problem: Problem, wanted: int | Literal["auto"]) -> Problem:
        seeded, seeds = problem.seeded_topics, SeedEvidence(problem)
        if not seeded:
            return problem.adding(steady_clusters(problem.corpus.tfidf, int(wanted)))
        refined = self._compete(problem, seeds)
        if vouched := self.rare.vouched(seeds, refined.context):
            problem = replace(problem, vouched=vouched)
            refined = self._compete(problem, seeds)
        inside, background = refined.logits[:, :seeded], refined.logits[:, seeded:]
        if wanted == "auto" and seeded > 1:
            trust = self._trust(seeds, refined)
            if not trust.any():
                return problem
            background = (background - self.doubt * (1 - trust) / trust)[:, trust > 0]
        lead = background.amax(1) - inside.amax(1)
        outsiders = int((lead > 0).sum())
        if wanted == "auto":
            if not outsiders and seeded > 1:
                return problem
            like_seeded = round(seeded * outsiders / max(len(lead) - outsiders, 1))
            wanted = max(1, min(like_seeded, self.most, outsiders // self.part_size))
        return self._described(problem, inside, lead, wanted)

    def _compete(self, problem: Problem, seeds: SeedEvidence) -> Refined:
        # The clusters must not see the seeds, or each topic would split into documents with and without them.
        parts = steady_clusters(seeds.rest, max(1, min(self.parts, len(problem.corpus) // self.part_size)))
        contest = problem.adding(parts * (1 - seeds.holds.amax(1, keepdim=True)))
        smoothing = self.strengths.smoothing * (1 + self.small_corpus / len(problem.corpus))
        strengths = self.strengths._replace(smoothing=smoothing)
        if self.embedder is None or self.view is None:
            return self.refinement(contest, strengths)
        self.view.prepare(contest, self.embedder.fit(problem)[1])
        return self.refinement(contest, strengths, [self.view])

    def _trust(self, seeds: SeedEvidence, refined: Refined) -> Tensor:
        """For each part of the background, from 0 to 1: how clearly the seeds leave it out."""
        seeded, beliefs = seeds.problem.seeded_topics, softmax(refined.logits)
        sizes, context = beliefs.sum(0)[seeded:], softmax(refined.context)
        recall = float((beliefs[:, :seeded] * seeds.holds).sum() / beliefs[:, :seeded].sum())
        marked, exposure = seeds.coverage(context)
        held, by_chance = context.T @ seeds.holds, exposure[:, None] * seeds.holds.mean(0)

        # A rare seed marks few documents anywhere. Then it tells more if it is at home in the part.
        at_home = ((held - by_chance).clamp_min(0) / (held.diagonal() + 1)).sum(1)
        unmarked = float(sizes @ (1 - marked.sum(1).maximum(at_home)[seeded:]).clamp_min(0))
        share = unmarked / len(beliefs) * recall**self.by_recall
        # Where the topics are easy to tell apart, a vague document is more often right in its nearest one.
        agreeing, holders = seeds.agreement(refined.context)
        confusion = 1 - float(agreeing.sum() / holders.sum().clamp_min(1)) + _LEAST_CONFUSION
        share *= (confusion / self.usual_confusion) ** self.by_confusion
        by_share = ramp(share, self.closed_share, self.open_share) * self._telling(unmarked * recall)

        # Half a document is no sign of a topic, however rare its seeds.
        density = ((held - 0.5) / by_chance.clamp_min(1e-9)).amax(1)[seeded:]
        is_bare = (2 - density / self.bare).clamp(0, 1) * ramp(
            recall, self.rare_recall, 1.5 * self.rare_recall
        )
        return (is_bare * self._telling(float(sizes @ is_bare) * recall)).clamp_min(by_share)

    def _telling(self, missing_seeds: float) -> float:
        return ramp(missing_seeds, self.telling / 2, self.telling)

    def _described(self, problem: Problem, inside: Tensor, lead: Tensor, topics: int) -> Problem:
        """Free topics that were asked for get documents, even if none lies outside."""
        corpus = problem.corpus
        if (lead > 0).sum() < topics:
            lead = lead - lead.topk(fewest_members(problem, topics, self.part_size // 2)).values[-1] + 1e-3
        members = steady_clusters(corpus.tfidf, topics, (lead > 0).nonzero().flatten())
        members = members[:, (members.T @ (lead > 0).float()).argsort(descending=True, stable=True)]
        free = (inside.amax(1) + lead)[:, None].expand_as(members).masked_fill(members == 0, -torch.inf)
        return replace(problem.adding(members * (lead > 0)[:, None]), survey=torch.cat([inside, free], 1))


def fewest_members(problem: Problem, topics: int, each: int) -> int:
    """The documents that these free topics need to start from: `each`, or else half of an even share."""
    return topics * max(1, min(each, len(problem.corpus) // (2 * (topics + problem.seeded_topics))))
