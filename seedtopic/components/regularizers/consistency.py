from pydantic import NonNegativeFloat
from torch import Tensor

from seedtopic.core.kinds import Augmentation, Regularizer
from seedtopic.core.problem import Problem
from seedtopic.core.step import Step
from seedtopic.registry import register


@register("regularizer", "Consistency")
class Consistency(Regularizer):
    """The paper's intra-sample consistency: a document should agree with two other views of itself.

    One is a perturbed copy. The other is the word encoder applied to the document's embedding, and
    `semantic=False` leaves it out. Each term is a symmetric KL divergence from softmax(mean).
    """

    def __init__(
        self, augmentation: Augmentation, weight: NonNegativeFloat = 5.0, semantic: bool = True
    ) -> None:
        super().__init__(weight)
        self.augmentation = augmentation
        self.semantic = semantic

    def prepare(self, problem: Problem) -> None:
        self.augmentation.prepare(problem)

    def forward(self, step: Step) -> dict[str, Tensor]:
        views = {"perturbation_consistency": step.model.encode(self.augmentation(step.counts)).mean}
        if self.semantic:
            views["semantic_consistency"] = step.model.word_encoder(step.encoding.embedding)
        return {name: symmetric_divergence(step.encoding.mean, view).mean() for name, view in views.items()}


def symmetric_divergence(logits: Tensor, other_logits: Tensor) -> Tensor:
    """KL(a || b) + KL(b || a) for each row."""
    log_a, log_b = logits.log_softmax(1), other_logits.log_softmax(1)
    return ((log_a.exp() - log_b.exp()) * (log_a - log_b)).sum(1)
