import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from seedtopic.components.regularizers.divergences import symmetric_divergence
from seedtopic.core.kinds import Augmentation, Regularizer, Step
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("regularizer", "Consistency")
class Consistency(Regularizer):
    """The paper's intra-sample consistency: a document should agree with two other views of itself.

    One is a perturbed copy. The other is the word encoder applied to the document's embedding, and
    `semantic=False` leaves it out. Each term is a symmetric KL divergence from softmax(mean), or with
    `sampled` from a sample of theta, as published.
    """

    def __init__(
        self,
        augmentation: Augmentation,
        weight: NonNegativeFloat = 5.0,
        semantic: bool = True,
        sampled: bool = False,
    ) -> None:
        super().__init__(weight)
        self.augmentation = augmentation
        self.semantic = self.needs_word_encoder = semantic
        self.sampled = sampled

    def prepare(self, problem: Problem) -> None:
        self.augmentation.prepare(problem)

    def forward(self, step: Step) -> dict[str, Tensor]:
        copy = step.encode_copy(self.augmentation(step.counts))
        own = step.log_theta if self.sampled else step.encoding.mean
        views = {"perturbation_consistency": copy.sample() if self.sampled else copy.mean}
        if self.semantic:
            views["semantic_consistency"] = step.model.encode_vectors(step.encoding.embedding)
        return dict(
            zip(views, symmetric_divergence(own, torch.stack([*views.values()])).mean(1), strict=True)
        )
