import torch
from pydantic import NonNegativeFloat, PositiveFloat

from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Supervision, Targets
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("supervision", "SeedWordTargets")
class SeedWordTargets(Supervision):
    """The paper's word target: proportional to the mean of df(word, seed) / df(seed) over a topic's seeds.

    The paper's temperature cancels as printed, so it is an `exponent` here. A word that never
    meets a seed has no target. For a free topic, the documents that it starts from count as those
    of one seed: with a target of 0 everywhere, it would win no document.
    """

    def __init__(self, weight: NonNegativeFloat = 10.0, exponent: PositiveFloat = 2.0) -> None:
        super().__init__(weight)
        self.exponent = exponent

    def make_targets(self, problem: Problem) -> Targets:
        corpus = problem.corpus
        presence = corpus.counts.with_values(torch.ones_like(corpus.counts.values))
        seed_shares = normalize(problem.seeds, 0) / corpus.document_frequency[:, None]
        document_shares = presence @ seed_shares + normalize(problem.free_start, 0)
        relevance = normalize(presence.T @ document_shares, 1)
        return Targets(words=normalize(relevance**self.exponent, 1))
