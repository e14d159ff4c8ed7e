from pydantic import PositiveFloat
from torch import Tensor

from seedtopic.components.clustering import steady_clusters
from seedtopic.components.layers import TfidfLayer
from seedtopic.components.models.linear import LinearModel
from seedtopic.core.corpus import normalize
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("model", "Clusters")
class Clusters(LinearModel):
    """Spherical k-means on tf-idf, for a quick first look without seeds.

    Proportions follow a document's cosine with each centre, to the power `sharpness`.
    """

    uses = frozenset()

    def __init__(self, sharpness: PositiveFloat = 3.0) -> None:
        super().__init__()
        self.sharpness = sharpness

    def allocate(self, shape: Shape) -> None:
        super().allocate(shape)
        self.scorer = TfidfLayer(shape)

    def learn(self, problem: Problem) -> Tensor:
        corpus = problem.corpus
        centres = corpus.tfidf.T @ steady_clusters(corpus.tfidf, problem.shape.topics)
        self.scorer.fill(corpus.idf, centres / centres.norm(dim=0).clamp_min(1e-12))
        return self.proportions(corpus.counts)

    def proportions(self, counts: SparseMatrix) -> Tensor:
        # In float64, since a float32 power rounds differently by batch size.
        return normalize(self.scorer(counts).double() ** self.sharpness, 1).float()
