import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from seedtopic.components.regularizers.divergences import symmetric_divergence
from seedtopic.core.kinds import Regularizer, Step
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("regularizer", "WordLinks")
class WordLinks(Regularizer):
    """Must-linked words or entities should have the same topics: the mean symmetric KL between their phi.

    Where there are over `batch_size` pairs, each step draws that many.
    """

    uses = frozenset({"must_links"})
    needs_word_encoder = True

    def __init__(self, weight: NonNegativeFloat = 5.0, batch_size: PositiveInt = 1024) -> None:
        super().__init__(weight)
        self.batch_size = batch_size

    def prepare(self, problem: Problem) -> None:
        self.pairs = problem.must_links

    def forward(self, step: Step) -> dict[str, Tensor]:
        if (pairs := self.pairs) is None:
            return {}
        if len(pairs) > self.batch_size:
            pairs = pairs[torch.randint(len(pairs), (self.batch_size,), device=pairs.device)]
        ours, theirs = step.model.encode_words(pairs.T.flatten()).chunk(2)
        return {"must_link_agreement": symmetric_divergence(ours, theirs).mean()}
