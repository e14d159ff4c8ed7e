from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from seedtopic.components.calibrations.scales import LeadScale
from seedtopic.components.refinements.anchored_em import AnchoredEm
from seedtopic.components.scorers.ridge import RidgeScorer
from seedtopic.components.tallies import topic_words
from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Augmentation, Refinement, Scorer, Strengths, Supervision, Targets, View
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("supervision", "RefinedTargets")
class RefinedTargets(Supervision):
    """Targets for every document and word: a `refinement` spreads the seeds, and a `scorer` learns that.

    `anchor` is the seeds' pull in each of the `rounds`, `smoothing` is added to each word's count, and
    `size_prior` is the bonus for large topics. The scorer sees the most confident share `keep` of each topic,
    under `ridge_penalty`, and `sharpness` multiplies its logits. The word target's weight is
    `word_scale * weight`. By default the stages are AnchoredEm, and RidgeScorer with LeadScale.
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
        refinement: Refinement | None = None,
        scorer: Scorer | None = None,
    ) -> None:
        super().__init__(weight, word_scale, corruption)
        self.needs_word_encoder = word_scale > 0
        self.strengths = Strengths(rounds, anchor, smoothing, size_prior)
        self.keep = keep
        self.ridge_penalty = ridge_penalty
        self.sharpness = sharpness
        self.refinement = refinement or AnchoredEm()
        self.scorer = scorer or RidgeScorer(LeadScale())
        self.uses = self.uses | self.refinement.uses

    def make_targets(self, problem: Problem) -> Targets:
        documents = self.logits(problem).softmax(1)
        return Targets(documents, normalize(topic_words(problem.corpus.counts, documents), 1), self.scorer)

    def logits(self, problem: Problem, views: Sequence[View] = ()) -> Tensor:
        """Run every stage. Returns the answer for the training documents."""
        refined = self.refinement(problem, self.strengths, views)
        with problem.corpus.device:
            self.scorer.allocate(problem.shape)
        self.scorer.fit(problem, refined, most_confident(refined.logits, self.keep), self.ridge_penalty)
        self.scorer.calibration.fit(problem, self.sharpness)
        scores = self.scorer.scores(problem.corpus.counts)
        for view in views:
            scores = view.revise(scores, refined.logits)
        return self.scorer.calibration(scores)


def most_confident(logits: Tensor, share: float) -> Tensor:
    """Whether each document is among this share of its topic, by its margin over its second topic."""
    best = logits.topk(2, dim=1)
    labels, margins = best.indices[:, 0], best.values[:, 0] - best.values[:, 1]
    return rank_within(labels, margins) < share * labels.bincount()[labels]


def rank_within(groups: Tensor, scores: Tensor) -> Tensor:
    """Each item's rank in its group, from 0 for the highest score."""
    order = scores.argsort(descending=True, stable=True)
    order = order[groups[order].argsort(stable=True)]
    sizes = groups.bincount()
    return order.argsort() - (sizes.cumsum(0) - sizes)[groups]
