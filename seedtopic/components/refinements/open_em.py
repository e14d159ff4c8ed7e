from collections.abc import Sequence
from functools import partial

from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from seedtopic.components.refinements.anchors import Anchors
from seedtopic.components.refinements.rare_topics import RareTopics
from seedtopic.components.refinements.rounds import Rounds, size_bonus, skew
from seedtopic.core.corpus import normalize, softmax
from seedtopic.core.kinds import Refined, Refinement, Strengths, View
from seedtopic.core.problem import Problem
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

_MOST_MARKED = 1.5  # seeds of several topics can mark the same documents


@register("refinement", "OpenEm")
class OpenEm(Refinement):
    """The rounds of AnchoredEm, with the free topics as a background that must earn its documents.

    With c the share of a free topic that seeds mark, plus `stray`, its logits get -`own_lack` * log c,
    -`common_lack` * the mean of log c over the background, `by_recall` * log(the seeds' recall) and
    -`by_cover` * the share of documents with a seed. One whose words are those of a seeded topic loses
    `by_likeness` times their cosine's excess over `alike`. Rare seeds cannot tell fine themes apart, so the
    free topics share their words: by half at a recall of `pooled_at`, and more below, to the power `pooling`.
    The bonus for large topics grows as tanh(skew / `uneven`). The other numbers are those of AnchoredEm.
    """

    def __init__(
        self,
        vote_scale: PositiveFloat = 5.0,
        emphasis: NonNegativeFloat = 0.1,
        own_vote: Share = 0.8,
        absence: NonNegativeFloat = 1.0,
        uneven: PositiveFloat = 0.25,
        size_smoothing: PositiveFloat = 0.5,
        stray: PositiveFloat = 0.05,
        own_lack: NonNegativeFloat = 0.8,
        common_lack: NonNegativeFloat = 0.55,
        by_recall: NonNegativeFloat = 1.5,
        by_cover: NonNegativeFloat = 2.4,
        by_likeness: NonNegativeFloat = 20.0,
        alike: Share = 0.5,
        pooled_at: PositiveFloat = 0.4,
        pooling: NonNegativeFloat = 1.6,
        anchors: Anchors | None = None,
        rare: RareTopics | None = None,
    ) -> None:
        super().__init__()
        self.vote_scale = vote_scale
        self.emphasis = emphasis
        self.own_vote = own_vote
        self.absence = absence
        self.uneven = uneven
        self.size_smoothing = size_smoothing
        self.stray = stray
        self.own_lack = own_lack
        self.common_lack = common_lack
        self.by_recall = by_recall
        self.by_cover = by_cover
        self.by_likeness = by_likeness
        self.alike = alike
        self.pooled_at = pooled_at
        self.pooling = pooling
        self.anchors = anchors or Anchors(rarity=2.0, agreement=1.0)
        self.rare = rare or RareTopics()

    def forward(self, problem: Problem, strengths: Strengths, views: Sequence[View] = ()) -> Refined:
        rounds = Rounds(problem, strengths, views, self.anchors, self.rare)
        return rounds.run(partial(self._all_rounds, strengths))

    def _all_rounds(self, strengths: Strengths, rounds: Rounds) -> Refined:
        problem, seeded = rounds.problem, rounds.problem.seeded_topics
        bias = problem.seeds.new_zeros(problem.shape.topics)
        for _ in range(strengths.rounds):
            sizes = rounds.beliefs.sum(0)[:seeded]
            recall = rounds.recall[:seeded] @ sizes / sizes.sum()
            counts, shared = rounds.count(), 1 / (1 + (recall / self.pooled_at) ** self.pooling)
            twins = (_likeness(counts, problem) - self.alike).clamp_min(0)
            counts[:, seeded:].lerp_(counts[:, seeded:].mean(1, keepdim=True), shared)
            scores = rounds.score(counts, self.vote_scale, self.emphasis, self.own_vote, self.absence)
            refined = rounds.with_context(scores)

            sizes = rounds.relative_sizes(refined.logits)
            strength = strengths.size_prior * (skew(sizes) / self.uneven).tanh()
            bias[:seeded] = strength * size_bonus(sizes, self.size_smoothing)
            bias[seeded:] = (
                self._background_bias(rounds, refined.context + bias, recall) - self.by_likeness * twins
            )
            refined.logits.add_(bias)
            refined.context.add_(bias)
            rounds.settle(refined.logits)
        return refined

    def _background_bias(self, rounds: Rounds, context: Tensor, recall: Tensor) -> Tensor:
        seeded = rounds.problem.seeded_topics
        marked, sizes = rounds.seeds.coverage(softmax(context))
        lack = -(marked[seeded:].sum(1).clamp_max(_MOST_MARKED) + self.stray).log()
        common = lack @ sizes[seeded:] / sizes[seeded:].sum()
        cover = rounds.seeds.holds.amax(1).mean()
        return (
            self.own_lack * lack
            + self.common_lack * common
            + self.by_recall * recall.log()
            - self.by_cover * cover
        )


def _likeness(counts: Tensor, problem: Problem) -> Tensor:
    """Each free topic's highest cosine with a seeded one, in how their words depart from the corpus's."""
    others, seeded = counts * ~problem.seeds.any(1, keepdim=True), problem.seeded_topics
    overall = normalize(others.sum(1, keepdim=True), 0)
    departures = normalize(others, 0).sub_(overall)
    products = departures.T @ departures
    lengths = products.diagonal().sqrt().clamp_min(1e-12)
    return (products[seeded:, :seeded] / lengths[seeded:, None] / lengths[:seeded]).amax(1)
