from torch import Tensor

from seedtopic.components.models.linear import LinearModel
from seedtopic.core.corpus import normalize
from seedtopic.core.layers import TfidfScorer
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("model", "SeedMatch")
class SeedMatch(LinearModel):
    """Count the seeds: proportions follow their mean tf-idf, and a document without any has no topic."""

    supports_free_topics = False

    def make_scorer(self, problem: Problem) -> TfidfScorer:
        return TfidfScorer(problem.corpus.idf, normalize(problem.seeds, 0))

    def proportions(self, counts: SparseMatrix) -> Tensor:
        return normalize(self.scorer(counts), 1)
