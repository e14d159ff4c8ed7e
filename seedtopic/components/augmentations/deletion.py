import torch
from pydantic import PositiveInt

from seedtopic.core.kinds import Augmentation
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("augmentation", "SeedDeletion")
class SeedDeletion(Augmentation):
    """Remove the seeds of all topics, so that a model must judge by the context (Dong et al. 2023)."""

    def prepare(self, problem: Problem) -> None:
        self.is_context = ~problem.seeds.any(1)

    def forward(self, counts: SparseMatrix) -> SparseMatrix:
        return counts.with_values(counts.values * counts.by_column(self.is_context)).without_zeros()


@register("augmentation", "RandomDeletion")
class RandomDeletion(Augmentation):
    """Remove a share `rate` of the tokens at random, but leave at least `keep` (Dong et al. 2023)."""

    def __init__(self, rate: Share = 0.5, keep: PositiveInt = 5) -> None:
        super().__init__()
        self.rate = rate
        self.keep = keep

    def forward(self, counts: SparseMatrix) -> SparseMatrix:
        lengths = counts.row_sums()
        left = (lengths - (self.rate * lengths).round()).clamp_min(self.keep)
        entries = torch.repeat_interleave(counts.values.long())
        rows = counts.pattern.rows[entries]
        # The tokens stay grouped by document, and are shuffled inside each.
        shuffled = entries[(rows + torch.rand_like(rows, dtype=torch.float64)).argsort()]
        starts = lengths.long().cumsum(0) - lengths.long()
        kept = torch.arange(len(rows), device=rows.device) - starts[rows] < left[rows]
        values = torch.zeros_like(counts.values).index_add_(0, shuffled, kept.to(counts.values.dtype))
        return counts.with_values(values).without_zeros()
