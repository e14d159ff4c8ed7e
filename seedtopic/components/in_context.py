from collections.abc import Sequence

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Refined, Refinement, Strengths, Vectors, View
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("refinement", "InContext")
class InContext(Refinement):
    """Another `refinement`, in which a passage also hears the rest of its document.

    Each round adds `strength` * log(`floor` + lift) to a passage's logits. The lift is a topic's share of the
    document's other passages, over its share of all. A fit on whole documents is unchanged.
    """

    def __init__(
        self, refinement: Refinement, strength: NonNegativeFloat = 0.75, floor: PositiveFloat = 0.3
    ) -> None:
        super().__init__()
        self.refinement = refinement
        self.strength = strength
        self.floor = floor
        self.uses = refinement.uses

    def forward(self, problem: Problem, strengths: Strengths, views: Sequence[View] = ()) -> Refined:
        if problem.owners is not None:
            views = [*views, OtherPassages(problem.owners, self.strength, self.floor)]
        return self.refinement(problem, strengths, views)


class OtherPassages(View):
    def __init__(self, owners: Tensor, strength: float, floor: float) -> None:
        super().__init__()
        self.strength = strength
        self.floor = floor
        distinct, self.documents = owners.unique(return_inverse=True)
        rows = torch.arange(len(owners), device=owners.device)
        ones = torch.ones_like(rows, dtype=torch.float32)
        self.members = SparseMatrix.from_entries(self.documents, rows, ones, (len(distinct), len(rows)))

    def prepare(self, problem: Problem, vectors: Vectors) -> None:
        """It needs no vectors."""

    def forward(self, beliefs: Tensor) -> Tensor:
        others = ((self.members @ beliefs)[self.documents] - beliefs).clamp_min_(0)
        # Against the corpus's own shares, or the largest topic would grow from round to round.
        lift = normalize(others, 1) / normalize(beliefs.sum(0) + 1, 0)
        logits = self.strength * (self.floor + lift).log()
        return logits - logits.mean(1, keepdim=True)
