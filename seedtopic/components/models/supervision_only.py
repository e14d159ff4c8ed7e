from torch import Tensor

from seedtopic.components.models.linear import LinearModel
from seedtopic.components.supervision.refined import RefinedTargets
from seedtopic.core.kinds import Supervision
from seedtopic.core.layers import TfidfScorer
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import SeedTopicError
from seedtopic.registry import register


@register("model", "SupervisionOnly")
class SupervisionOnly(LinearModel):
    """A supervision source's own answer, with no neural training. By default, that of RefinedTargets."""

    training_only = ("supervision",)

    def __init__(self, supervision: Supervision | None = None) -> None:
        super().__init__()
        self.make_targets = (supervision or RefinedTargets()).make_targets

    def make_scorer(self, problem: Problem) -> TfidfScorer:
        scorer = self.make_targets(problem).scorer
        if scorer is None:
            raise SeedTopicError(
                "SupervisionOnly needs a source that offers a scorer, such as RefinedTargets."
            )
        return scorer

    def proportions(self, counts: SparseMatrix) -> Tensor:
        return self.scorer(counts).softmax(1)
