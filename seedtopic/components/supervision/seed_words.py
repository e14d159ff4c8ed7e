from pydantic import NonNegativeFloat, PositiveFloat

from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Supervision, Targets
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("supervision", "SeedWordTargets")
class SeedWordTargets(Supervision):
    """The paper's word target: proportional to the mean of df(word, seed) / df(seed) over a topic's seeds.

    The paper's temperature cancels as printed, so it is an `exponent` here. Before that, `smoothing` times a
    word's mean over the topics is added. With `equal_documents`, a document's one vote is divided among its
    words; otherwise a few long documents make every word meet every seed.

    A word that never meets a seed has no target. For a free topic, the documents that it starts from count as
    those of one seed: with a target of 0 everywhere, it would win no document.
    """

    needs_word_encoder = True

    def __init__(
        self,
        weight: NonNegativeFloat = 10.0,
        exponent: PositiveFloat = 2.0,
        smoothing: NonNegativeFloat = 0.0,
        equal_documents: bool = False,
    ) -> None:
        super().__init__(weight)
        self.exponent = exponent
        self.smoothing = smoothing
        self.equal_documents = equal_documents

    def make_targets(self, problem: Problem) -> Targets:
        corpus = problem.corpus
        votes = corpus.seed_documents(problem.seeds) * ~problem.ruled_out + normalize(problem.free_start, 0)
        if self.equal_documents:
            votes = votes / corpus.presence.row_sums()[:, None]
        relevance = normalize(corpus.presence.T @ votes, 1)
        relevance += self.smoothing * relevance.mean(1, keepdim=True)
        return Targets(words=normalize(relevance**self.exponent, 1))
