import torch
from torch import Tensor

from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Augmentation
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

# Gaps below this share of the top score are rounding noise, and must not attract the whole budget.
_TOLERANCE = 1e-5


@register("augmentation", "TfidfReplacement")
class TfidfReplacement(Augmentation):
    """Swap a share `rate` of the tokens, mostly uninformative ones, for random uninformative words.

    A token's chance grows with the gap between its tf-idf and the document's highest, so the top
    word always stays. With `protect_seeds`, seeds are neither removed nor added.
    """

    def __init__(self, rate: Share = 0.1, protect_seeds: bool = False) -> None:
        super().__init__()
        self.rate = rate
        self.protect_seeds = protect_seeds

    def prepare(self, problem: Problem) -> None:
        corpus = problem.corpus
        self.idf = (len(corpus) / corpus.document_frequency).log()
        self.replaceable = ~(problem.seeds.any(1) & self.protect_seeds)
        scores = corpus.counts.normalize_rows().T.row_sums() * self.idf
        gaps = _gaps(scores.max(), scores) * self.replaceable
        self.replacements = normalize(gaps if gaps.any() else torch.ones_like(gaps), 0)

    def removal_chances(self, counts: SparseMatrix) -> Tensor:
        """For each non-zero, the chance that one of its tokens is replaced."""
        scores = counts.values * counts.by_column(self.idf)
        top = scores.new_zeros(counts.shape[0]).scatter_reduce_(0, counts.pattern.rows.long(), scores, "amax")
        gaps = _gaps(counts.by_row(top), scores)
        budget = (
            self.rate
            * counts.row_sums()
            / counts.with_values(counts.values * gaps).row_sums().clamp_min(1e-20)
        )
        return (gaps * counts.by_row(budget)).clamp_max(1) * counts.by_column(self.replaceable)

    def forward(self, counts: SparseMatrix) -> SparseMatrix:
        removed = torch.binomial(counts.values, self.removal_chances(counts))
        new_rows = counts.pattern.rows.repeat_interleave(removed.long())
        if not len(new_rows):
            return counts
        new_words = torch.multinomial(self.replacements, len(new_rows), replacement=True)
        return SparseMatrix.from_entries(
            torch.cat([counts.pattern.rows, new_rows]),
            torch.cat([counts.pattern.columns, new_words]),
            torch.cat([counts.values - removed, removed.new_ones(len(new_rows))]),
            counts.shape,
        )


def _gaps(top: Tensor, scores: Tensor) -> Tensor:
    gaps = top - scores
    return gaps * (gaps > _TOLERANCE * top)
