from collections.abc import Sequence
from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.components.calibrations.scales import LeadScale
from seedtopic.components.refinements.anchored_em import AnchoredEm
from seedtopic.components.scorers.ridge import RidgeScorer
from seedtopic.components.tallies import topic_words
from seedtopic.core.corpus import normalize, softmax
from seedtopic.core.kinds import (
    Augmentation,
    Refined,
    Refinement,
    Scorer,
    Strengths,
    Supervision,
    Targets,
    View,
)
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("supervision", "RefinedTargets")
class RefinedTargets(Supervision):
    """Targets for every document and word: a `refinement` spreads the seeds, and a `scorer` learns that.

    `anchor` is the seeds' pull in each of the `rounds`, `smoothing` is added to each word's count, and
    `size_prior` is the bonus for large topics. The scorer sees the most confident share `keep` of each topic,
    under `ridge_penalty`, and `sharpness` multiplies its logits. The word target's weight is
    `word_scale * weight`. Among the seeded topics, a survey's own logits count `survey_say` times the share
    of documents that it left outside. By default the stages are AnchoredEm, and RidgeScorer with LeadScale.
    """

    def __init__(
        self,
        weight: NonNegativeFloat = 50.0,
        word_scale: NonNegativeFloat = 0.01,
        rounds: PositiveInt = 10,
        anchor: NonNegativeFloat = 0.85,
        smoothing: PositiveFloat = 0.17,
        size_prior: NonNegativeFloat = 4.5,
        keep: Annotated[float, Field(gt=0, le=1)] = 0.9,
        ridge_penalty: PositiveFloat = 3.0,
        sharpness: PositiveFloat = 1.0,
        corruption: Augmentation | None = None,
        refinement: Refinement | None = None,
        scorer: Scorer | None = None,
        survey_say: NonNegativeFloat = 1.0,
    ) -> None:
        super().__init__(weight, word_scale, corruption)
        self.needs_word_encoder = word_scale > 0
        self.strengths = Strengths(rounds, anchor, smoothing, size_prior)
        self.keep = keep
        self.ridge_penalty = ridge_penalty
        self.sharpness = sharpness
        self.survey_say = survey_say
        self.refinement = refinement or AnchoredEm()
        self.scorer = scorer or RidgeScorer(LeadScale())
        self.uses = self.uses | self.refinement.uses

    def make_targets(self, problem: Problem) -> Targets:
        return self.targets_by(self.scorer, problem)

    def targets_by(self, scorer: Scorer, problem: Problem, views: Sequence[View] = ()) -> Targets:
        """Run every stage, with this scorer and these views."""
        corpus, refined = problem.corpus, self._refine(problem, views)
        with corpus.device:
            scorer.allocate(problem.shape)
        scorer.fit(problem, refined, most_confident(refined.logits, self.keep), self.ridge_penalty)
        scorer.calibration.fit(problem, refined, self.sharpness)
        documents = softmax(scorer(corpus.counts, **scorer.used_among(texts=corpus.texts)))
        return Targets(documents, normalize(topic_words(corpus.counts, documents), 1), scorer)

    def _refine(self, problem: Problem, views: Sequence[View]) -> Refined:
        """A survey has settled whether a document has a seeded topic. That leaves the question which."""
        if problem.survey is None:
            return self.refinement(problem, self.strengths, views)
        inside, free = problem.survey.tensor_split([problem.seeded_topics], 1)
        weights = (inside.logsumexp(1) - free.amax(1)).sigmoid()
        logits, votes, context = self.refinement(problem.seeded_only(weights), self.strengths, views)
        # The survey knows best in a corpus that is largely about other things.
        logits = logits.lerp(inside, (self.survey_say * (1 - weights.mean())).clamp_max(1))
        logits += inside.amax(1, keepdim=True) - logits.amax(1, keepdim=True)
        blank = 0, free.shape[1]
        return Refined(torch.cat([logits, free], 1), pad(votes, blank), pad(context, blank, value=-torch.inf))


def most_confident(logits: Tensor, share: float) -> Tensor:
    """Whether each document is among this share of its topic, by its margin over its second topic."""
    best, labels = logits.max(1)
    margins = best - logits.scatter(1, labels[:, None], -torch.inf).amax(1)
    return rank_within(labels, margins) < share * labels.bincount()[labels]


def rank_within(groups: Tensor, scores: Tensor) -> Tensor:
    """Each item's rank in its group, from 0 for the highest score."""
    order = scores.argsort(descending=True, stable=True)
    order = order[groups[order].argsort(stable=True)]
    sizes = groups.bincount()
    places = torch.empty_like(order).scatter_(0, order, torch.arange(len(order), device=order.device))
    return places - (sizes.cumsum(0) - sizes)[groups]
