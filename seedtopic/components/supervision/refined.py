import math
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from seedtopic.components.supervision.anchored_em import anchored_em
from seedtopic.components.supervision.ridge import refit
from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Supervision, Targets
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
        rounds: PositiveInt = 20,
        anchor: NonNegativeFloat = 0.5,
        smoothing: PositiveFloat = 0.17,
        size_prior: NonNegativeFloat = 3.0,
        keep: Annotated[float, Field(gt=0, le=1)] = 0.85,
        ridge_penalty: PositiveFloat = 2.0,
        sharpness: PositiveFloat = 1.15,
    ) -> None:
        super().__init__(weight, word_scale)
        self.rounds = rounds
        self.anchor = anchor
        self.smoothing = smoothing
        self.size_prior = size_prior
        self.keep = keep
        self.ridge_penalty = ridge_penalty
        self.sharpness = sharpness

    def make_targets(self, problem: Problem) -> Targets:
        corpus = problem.corpus
        logits, votes = anchored_em(
            problem,
            rounds=self.rounds,
            anchor=self.anchor,
            smoothing=self.smoothing,
            size_prior=self.size_prior,
        )
        weights = refit(corpus.tfidf, logits, keep=self.keep, penalty=self.ridge_penalty)
        # A little of the votes and the seeds decides where the regression has nothing to go on.
        weights += 0.01 * votes + 0.03 * problem.seeds
        # With more rivals, the best topic needs a larger lead to reach the same confidence.
        weights *= self.sharpness * (3 + math.log(problem.shape.topics))
        documents = (corpus.tfidf @ weights).softmax(1)
        words = normalize(corpus.topic_words(documents), 1)
        return Targets(documents, words, TfidfScorer(corpus.idf, weights))
