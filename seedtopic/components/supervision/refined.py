from collections.abc import Callable
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from seedtopic.components.supervision.ridge import TYPICAL_LEAD, logit_scale, refit
from seedtopic.core.anchored_em import anchored_em
from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Augmentation, Supervision, Targets
from seedtopic.core.layers import TfidfScorer
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("supervision", "RefinedTargets")
class RefinedTargets(Supervision):
    """Targets for every document and word, from anchored EM and a ridge regression on its result.

    `anchor` is the seeds' pull in each of the `rounds`, and `size_prior` the bonus for large topics.
    The regression sees the most confident share `keep` of each topic. `sharpness` scales its scores
    to logits. The word target's weight is `word_scale * weight`.
    """

    def __init__(
        self,
        weight: NonNegativeFloat = 50.0,
        word_scale: NonNegativeFloat = 0.01,
        rounds: PositiveInt = 16,
        anchor: NonNegativeFloat = 0.6,
        smoothing: PositiveFloat = 0.17,
        size_prior: NonNegativeFloat = 3.0,
        keep: Annotated[float, Field(gt=0, le=1)] = 0.9,
        ridge_penalty: PositiveFloat = 3.0,
        sharpness: PositiveFloat = 1.0,
        corruption: Augmentation | None = None,
    ) -> None:
        super().__init__(weight, word_scale, corruption)
        self.needs_word_encoder = word_scale > 0
        self.rounds = rounds
        self.anchor = anchor
        self.smoothing = smoothing
        self.size_prior = size_prior
        self.keep = keep
        self.ridge_penalty = ridge_penalty
        self.sharpness = sharpness

    def make_targets(self, problem: Problem) -> Targets:
        corpus, (_, weights) = problem.corpus, self.refine(problem)
        scale = self.sharpness * logit_scale(problem.shape.topics)
        scorer = TfidfScorer(corpus.idf, scale * weights, scale * TYPICAL_LEAD)
        documents = scorer(corpus.counts).softmax(1)
        return Targets(documents, normalize(corpus.topic_words(documents), 1), scorer)

    def refine(
        self, problem: Problem, second_view: Callable[[Tensor], Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        """The logits of the last round, and the words x topics weights of the regression on them."""
        logits, votes = anchored_em(
            problem,
            rounds=self.rounds,
            anchor=self.anchor,
            smoothing=self.smoothing,
            size_prior=self.size_prior,
            second_view=second_view,
        )
        weights = refit(problem.corpus.tfidf, logits, keep=self.keep, penalty=self.ridge_penalty)
        # A little of the votes and the seeds decides where the regression has nothing to go on.
        return logits, weights + 0.015 * votes + 0.15 * problem.seeds
