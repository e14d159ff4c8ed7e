from torch import Tensor

from seedtopic.components.layers import TfidfLayer
from seedtopic.components.models.linear import LinearModel
from seedtopic.core.corpus import normalize
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("model", "SeedMatch")
class SeedMatch(LinearModel):
    """Count the seeds: proportions follow their mean tf-idf, and a document without any has no topic."""

    supports_free_topics = False

    def allocate(self, shape: Shape) -> None:
        super().allocate(shape)
        self.scorer = TfidfLayer(shape)

    def learn(self, problem: Problem) -> Tensor:
        self.scorer.fill(problem.corpus.idf, normalize(problem.seeds, 0))
        return self.proportions(problem.corpus.counts)

    def proportions(self, counts: SparseMatrix) -> Tensor:
        return normalize(self.scorer(counts), 1)
