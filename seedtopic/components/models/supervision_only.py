from typing import Any

from torch import Tensor

from seedtopic.components.models.linear import LinearModel
from seedtopic.components.supervision.refined import RefinedTargets
from seedtopic.core.kinds import Scorer, Supervision
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import SeedTopicError
from seedtopic.registry import register


@register("model", "SupervisionOnly")
class SupervisionOnly(LinearModel):
    """A supervision source's own answer, with no neural training. By default, that of RefinedTargets."""

    training_only = ("supervision",)
    adopted = ("scorer",)

    def __init__(self, supervision: Supervision | None = None) -> None:
        super().__init__()
        source = supervision or RefinedTargets()
        self.make_targets = source.make_targets
        self.uses = source.uses
        self.scorer: Scorer | None = None

    def allocate(self, shape: Shape) -> None:
        super().allocate(shape)
        if self.scorer:
            self.scorer.allocate(shape)
            self.uses = self.scorer.uses | {"seeds"}

    def learn(self, problem: Problem) -> Tensor:
        targets = self.make_targets(problem)
        if targets.scorer is None or targets.documents is None:
            raise SeedTopicError(
                "SupervisionOnly needs a source that offers a scorer, such as RefinedTargets."
            )
        self.scorer = targets.scorer
        return targets.documents

    def proportions(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        return self.logits(counts, **inputs).softmax(1)

    def logits(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        assert self.scorer is not None
        return self.scorer(counts, **inputs)
