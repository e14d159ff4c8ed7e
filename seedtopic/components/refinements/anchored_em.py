from collections.abc import Sequence
from functools import partial

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from seedtopic.components.refinements.anchors import Anchors
from seedtopic.components.refinements.rare_topics import RareTopics
from seedtopic.components.refinements.rounds import Rounds, Scores, ramp, size_bonus, skew
from seedtopic.core.kinds import Refined, Refinement, Strengths, View
from seedtopic.core.problem import Problem
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("refinement", "AnchoredEm")
class AnchoredEm(Refinement):
    """Naive Bayes EM on tf-idf, in which a document that holds seeds is pulled towards their topics.

    Votes are multiplied by `vote_scale`, and by their relative norm to the power `emphasis`. The share
    `own_vote` of what a document added to them is taken back, and `absence` weighs the lack of a topic's
    seeds. If after `trial_rounds` the topics' skew is over `even`, it starts again with a bonus for large
    topics, and with votes that are stronger by the share `firmer`. Both are in full from `uneven`. Sizes are
    counted at `size_sharpness`, and smoothed by `size_smoothing`.
    """

    def __init__(
        self,
        vote_scale: PositiveFloat = 1.1,
        emphasis: NonNegativeFloat = 0.5,
        own_vote: Share = 0.3,
        absence: NonNegativeFloat = 0.15,
        trial_rounds: PositiveInt = 4,
        even: NonNegativeFloat = 0.04,
        uneven: PositiveFloat = 0.1,
        firmer: NonNegativeFloat = 0.6,
        size_sharpness: PositiveFloat = 4.0,
        size_smoothing: PositiveFloat = 0.5,
        anchors: Anchors | None = None,
        rare: RareTopics | None = None,
    ) -> None:
        super().__init__()
        self.vote_scale = vote_scale
        self.emphasis = emphasis
        self.own_vote = own_vote
        self.absence = absence
        self.trial_rounds = trial_rounds
        self.even = even
        self.uneven = uneven
        self.firmer = firmer
        self.size_sharpness = size_sharpness
        self.size_smoothing = size_smoothing
        self.anchors = anchors or Anchors()
        self.rare = rare or RareTopics()

    def forward(self, problem: Problem, strengths: Strengths, views: Sequence[View] = ()) -> Refined:
        rounds = Rounds(problem, strengths, views, self.anchors, self.rare)
        return rounds.run(partial(self._all_rounds, strengths))

    def _all_rounds(self, strengths: Strengths, rounds: Rounds) -> Refined:
        left = strengths.rounds - min(self.trial_rounds, strengths.rounds)
        for _ in range(strengths.rounds - left):
            scores = self._round(rounds, 0, 0)
        # On an even corpus, the bonus would only starve a topic with weak seeds.
        sizes = rounds.relative_sizes(self.size_sharpness * scores.logits)
        unevenness = ramp(float(skew(sizes)), self.even, self.uneven) * (strengths.size_prior > 0)
        if unevenness:
            rounds.restart()
            left = strengths.rounds
        for _ in range(left):
            scores = self._round(rounds, unevenness, strengths.size_prior)
        return rounds.with_context(scores)

    def _round(self, rounds: Rounds, unevenness: float, size_prior: float) -> Scores:
        scale = self.vote_scale * (1 + self.firmer * unevenness)
        scores = rounds.score(rounds.count(), scale, self.emphasis, self.own_vote, self.absence)
        if unevenness:
            sizes = rounds.relative_sizes(self.size_sharpness * scores.logits)
            scores.logits[:, : len(sizes)] += unevenness * size_prior * size_bonus(sizes, self.size_smoothing)
        rounds.settle(scores.logits)
        return scores
