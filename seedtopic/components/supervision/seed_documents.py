from pydantic import NonNegativeFloat

from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Augmentation, Supervision, Targets
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("supervision", "SeedDocumentTargets")
class SeedDocumentTargets(Supervision):
    """The paper's document target: proportional to the mean tf-idf of each topic's seeds.

    A document that holds no seed has no target, unless a free topic starts from it.
    """

    def __init__(self, weight: NonNegativeFloat = 2.0, corruption: Augmentation | None = None) -> None:
        super().__init__(weight, corruption=corruption)

    def make_targets(self, problem: Problem) -> Targets:
        scores = problem.corpus.tfidf @ normalize(problem.seeds, 0)
        return Targets(documents=normalize(scores * ~problem.ruled_out + problem.free_start, 1))
