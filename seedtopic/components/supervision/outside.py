"""Refined supervision that also sees each document as a vector from outside the corpus."""

from pydantic import NonNegativeFloat

from seedtopic.components.embedders.sentences import SentenceEmbedder
from seedtopic.components.embedders.words import WordEmbedder
from seedtopic.components.scorers.vectors import VectorScorer
from seedtopic.components.supervision.refined import RefinedTargets
from seedtopic.components.views.vectors import VectorView
from seedtopic.core.kinds import Embedder, Supervision, Targets, View
from seedtopic.core.problem import Problem
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("supervision", "WordVectorTargets")
class WordVectorTargets(Supervision):
    """The document targets of `refined`, with a `view` of the sums of word vectors that `embedder` gives.

    A VectorScorer on them gives the `share` of the scores.
    """

    def __init__(
        self,
        weight: NonNegativeFloat = 100.0,
        embedder: Embedder | None = None,
        refined: RefinedTargets | None = None,
        view: View | None = None,
        share: Share = 0.4,
    ) -> None:
        super().__init__(weight, word_scale=0)
        self.embedder = embedder or WordEmbedder()
        self.refined = refined or RefinedTargets()
        self.view = view or VectorView()
        self.share = share
        self.uses = self.refined.uses | self.embedder.uses

    def make_targets(self, problem: Problem) -> Targets:
        self.view.prepare(problem, self.embedder.fit(problem)[1])
        scorer = VectorScorer(self.refined.scorer, self.embedder, self.share)
        return self.refined.targets_by(scorer, problem, [self.view])


@register("supervision", "SentenceTargets")
class SentenceTargets(WordVectorTargets):
    """WordVectorTargets with each whole text's vector, from the `model` of a SentenceEmbedder."""

    def __init__(
        self,
        weight: NonNegativeFloat = 100.0,
        model: str = "auto",
        refined: RefinedTargets | None = None,
        view: View | None = None,
        share: Share = 0.4,
    ) -> None:
        super().__init__(weight, SentenceEmbedder(model), refined, view, share)
