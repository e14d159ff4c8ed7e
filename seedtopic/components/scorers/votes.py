from pydantic import PositiveFloat
from torch import Tensor

from seedtopic.components.layers import TfidfLayer
from seedtopic.core.kinds import Calibration, Refined, Scorer
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("scorer", "VoteScorer")
class VoteScorer(Scorer):
    """Score with the refinement's own votes, scaled so that the mean document leads by `lead`."""

    def __init__(self, calibration: Calibration, lead: PositiveFloat = 0.6) -> None:
        super().__init__(calibration)
        self.lead = lead

    def allocate(self, shape: Shape) -> None:
        super().allocate(shape)
        self.layer = TfidfLayer(shape)

    def fit(self, problem: Problem, refined: Refined, trusted: Tensor, penalty: float) -> None:
        scores = problem.corpus.tfidf @ refined.votes
        mean_lead = (scores.amax(1) - scores.mean(1)).mean()
        self.layer.fill(problem.corpus.idf, refined.votes * self.lead / mean_lead.clamp_min(1e-12))

    def scores(self, counts: SparseMatrix) -> Tensor:
        return self.layer(counts)
